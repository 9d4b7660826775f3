matrix:
  platform: [debian11, ubuntu2404]
  bazel: [7.x, 9.x]
tasks:
  verify_targets:
    name: Build the programs
    platform: ${{ platform }}
    bazel: ${{ bazel }}
    build_targets:
      - "@rules_cudaext//cmd/..."
      - "@rules_cudaext//gazelle_ext"
