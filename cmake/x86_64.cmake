# Cross-builds for x86-64, and has ctest run the tests under qemu-user. On Debian and Ubuntu it
# needs gcc-x86-64-linux-gnu, libc6-dev-amd64-cross and qemu-user 7.2 or later, for AVX2.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR x86_64)
set(CMAKE_C_COMPILER x86_64-linux-gnu-gcc)
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-x86_64 -cpu max -L /usr/x86_64-linux-gnu)
set(PINNACE_PACKAGE_ARCHITECTURE amd64)
