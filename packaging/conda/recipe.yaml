# rattler-build build --recipe packaging/conda --channel conda-forge --output-dir FOLDER
# The versions are those of environment.yml.

package:
  name: fusescope
  version: 0.1.0

source:
  path: ../..

build:
  number: 0
  skip: not linux
  script:
    - cmake -S . -B build-conda -G Ninja $CMAKE_ARGS -DCMAKE_BUILD_TYPE=Release -DCMAKE_CXX_FLAGS_RELEASE='-O2 -DNDEBUG'
      -DCMAKE_INSTALL_PREFIX="$PREFIX" -DBUILD_TESTING=OFF
    - cmake --build build-conda --parallel "$CPU_COUNT"
    - cmake --install build-conda --strip

requirements:
  build:
    - ${{ compiler('c') }}
    - ${{ compiler('cxx') }}
    - ${{ stdlib('c') }}
    - cmake >=3.28
    - ninja
    - pkg-config
  host:
    - libgomp
    - libonnx 1.22.*
    - libprotobuf
    - onednn 3.13.*
    - llvmdev 21.1.*
    - zlib
    - zstd
    - libxml2-devel
    - shaderc
    - libvulkan-headers
    - libvulkan-loader
    - vulkan-memory-allocator
    - onnxruntime-cpp 1.24.* *cpu
    - libjpeg-turbo >=3
    - libpng
    - nlohmann_json
    - xxhash
    - re2
    - qt6-main 6.11.*
    - libgl-devel
    - graphviz 14.*
    - cli11
  run:
    - libonnx 1.22.*
    - onednn 3.13.*
    - onnxruntime-cpp 1.24.* *cpu
  ignore_run_exports:
    from_package:
      - llvmdev # it is linked statically

tests:
  - package_contents:
      bin: [fusescope, fusescope-gui, fusescope-worker]
      files: [share/applications/fusescope.desktop, share/man/man1/fusescope.1]
  - script:
      - |
        echo '<ir_version: 8, opset_import: ["" : 18]> g (float[8,8] x) => (float[8,8] y) { y = MatMul(x, x) }' >model.onnxtxt
        fusescope profile model.onnxtxt --runs 3 --check
        fusescope render model.onnxtxt -o model.svg

about:
  summary: A desktop profiler and optimizer for ONNX models
  license: Apache-2.0
  license_file: LICENSE
