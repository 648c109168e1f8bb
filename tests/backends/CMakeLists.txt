# Kernels are also compiled for a processor with NEON, to see their code.
find_package(LLVM CONFIG REQUIRED)
llvm_map_components_to_libnames(llvm_for_arm aarch64codegen aarch64desc aarch64info)

fusescope_test(backends fusescope::backends ${llvm_for_arm})
add_dependencies(test_backends test_custom_ops)
