cmake_minimum_required(VERSION 3.20)
project(fresh NONE)
install(FILES LICENSE DESTINATION share/fresh)
