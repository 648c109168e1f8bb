# Mesa's software Vulkan driver, so that the Vulkan back end runs on a machine with no GPU. It does not solve together
# with the LLVM that we link, so ./dev keeps it in a prefix of its own.
name: fusescope-lavapipe
channels: [conda-forge, nodefaults]
dependencies:
  - mesa-lavapipe
