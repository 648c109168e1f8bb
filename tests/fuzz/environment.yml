# Clang with its sanitizers, libFuzzer and OpenMP. It does not solve together with the LLVM that we link, so ./dev keeps
# it in a prefix of its own.
name: fusescope-clang
channels: [conda-forge, nodefaults]
dependencies:
  - clang-22=22.1
  - compiler-rt22=22.1
  - llvm-openmp
