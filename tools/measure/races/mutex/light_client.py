"""Asks memcached for a value about 7,000 times a second: light_client.py PORT REQUESTS"""
import socket
import sys
import time

with socket.create_connection(("127.0.0.1", int(sys.argv[1]))) as server:
    server.sendall(b"set key 0 0 5\r\nvalue\r\n")
    assert server.recv(100) == b"STORED\r\n"
    for _ in range(int(sys.argv[2])):
        time.sleep(50e-6)
        server.sendall(b"get key\r\n")
        assert server.recv(100) == b"VALUE key 0 5\r\nvalue\r\nEND\r\n"
