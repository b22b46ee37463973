"""A pool of Python threads that hash small blocks, and so keep giving up the interpreter's lock."""
import concurrent.futures
import hashlib


def digest(number):
    return hashlib.sha256(number.to_bytes(4, "big") * 1024).digest()[0]


with concurrent.futures.ThreadPoolExecutor(8) as pool:
    print(sum(pool.map(digest, range(10000))))
