cmake_minimum_required(VERSION 3.16)
project(consumer C CXX)

find_package(spinpark 2 QUIET)
if(spinpark_FOUND)
  message(FATAL_ERROR "spinpark ${spinpark_VERSION} claims to serve version 2")
endif()
find_package(spinpark 1.1 REQUIRED)
# A project that was written for the first release must find this one too.
find_package(spinpark 1.0 REQUIRED)

add_executable(shared link.c)
target_link_libraries(shared spinpark::spinpark)

add_executable(static link.c)
target_link_libraries(static spinpark::static)

add_executable(cxx mutex.cpp)
target_link_libraries(cxx spinpark::spinpark)
