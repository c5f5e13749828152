# Builds and tests every platform, and packs the tarballs. Publishing them is left to a maintainer.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

# The jobs with conda use a login shell, which activates its environment. The others must not: on macOS it puts the
# runner's own Node before the one that was set up (github.com/actions/setup-python/issues/179).
defaults:
  run:
    shell: bash

env:
  # Pinned as a set: a newer glslang emits capabilities that this spirv-tools rejects.
  VULKAN_PACKAGES: shaderc=2026.2 glslang=16.3 spirv-tools=2026.2 spirv-headers=1.4.350 libvulkan-headers libvulkan-loader

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { platform: linux-x64, os: ubuntu-24.04, compiler: gxx_linux-64=12.4 sysroot_linux-64=2.28 patchelf }
          - {
              platform: linux-arm64,
              os: ubuntu-24.04-arm,
              compiler: gxx_linux-aarch64=14 sysroot_linux-aarch64=2.28 patchelf,
            }
          - { platform: darwin-arm64, os: macos-15 }
          - { platform: darwin-x64, os: macos-15-intel }
          - { platform: win32-x64, os: windows-2022 }
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: ${{ startsWith(matrix.os, 'macos') && 'bash' || 'bash -el {0}' }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with: { node-version: 24 }
      - if: runner.os != 'macOS'
        uses: mamba-org/setup-micromamba@v3
        with:
          environment-name: release
          create-args: ${{ matrix.compiler }} ${{ env.VULKAN_PACKAGES }}
          condarc: "channels: [conda-forge]"
      - if: runner.os == 'Windows'
        run: echo "VULKAN_SDK=$CONDA_PREFIX/Library" >> "$GITHUB_ENV"
      - run: npm ci --ignore-scripts
      - run: npm run release -- main
      - run: npm test
        # The tests of the command name no device. Given this, ggml-metal.cpp lists none for auto to take.
        env: { VPSG_TEST_DEVICE: cpu, GGML_METAL_DEVICES: "0" }
      - name: Check Vulkan against the reference, on Mesa's lavapipe
        if: runner.os == 'Linux'
        env: { VPSG_TEST_DEVICE: vulkan, GGML_VK_VISIBLE_DEVICES: "0" }
        run: |
          sudo apt-get update && sudo apt-get install --yes mesa-vulkan-drivers
          npx mocha --no-package --timeout 600000 test/golden.test.js test/models/qwen3.test.js
      - uses: actions/upload-artifact@v6
        with: { name: "prebuilds-${{ matrix.platform }}", path: prebuilds, if-no-files-found: error }
      # The runner's GPU is paravirtual. llama.cpp skips its own model tests there (its build-apple.yml, and
      # github.com/ggml-org/llama.cpp/pull/19802), so a failure here is worth a look but stops no release.
      - name: Try Metal against the reference
        if: matrix.platform == 'darwin-arm64'
        continue-on-error: true
        timeout-minutes: 20
        env: { VPSG_TEST_DEVICE: metal }
        run: npx mocha --no-package --timeout 600000 test/golden.test.js test/models/qwen3.test.js test/models/qwen35.test.js

  # What a contributor on Linux can run too. docs/building.md describes it.
  emulated:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { platform: win32-x64, packages: g++-mingw-w64-x86-64-posix wine wine64 }
          - { platform: linux-arm64, packages: g++-aarch64-linux-gnu qemu-user }
    runs-on: ubuntu-24.04
    container: node:20-bookworm
    steps:
      - uses: actions/checkout@v5
      - run: apt-get update && apt-get install --yes --no-install-recommends cmake ${{ matrix.packages }}
      - run: npm ci --ignore-scripts
      - run: npm run cross -- ${{ matrix.platform }}

  # Too slow for .ci/run: an install from the git URL, and the packaged Electron example.
  packaged:
    runs-on: ubuntu-24.04
    container: node:20-bookworm
    defaults: { run: { shell: "bash -el {0}" } }
    steps:
      - uses: actions/checkout@v5
      - uses: mamba-org/setup-micromamba@v3
        with: { init-shell: bash, condarc: "channels: [conda-forge]" }
      - run: apt-get update && apt-get install --yes cmake
      - run: npm ci && .ci/builder
      - run: |
          git config --global --add safe.directory '*'
          cd "$(mktemp -d)" && npm init --yes
          npm install "git+file://$GITHUB_WORKSPACE"
          npx vpsg locate node_modules/vpsg/examples/page.png "the red button" --model tiny --find

  cuda:
    strategy:
      fail-fast: false
      matrix:
        include:
          - {
              platform: linux-x64,
              os: ubuntu-24.04,
              compiler: gxx_linux-64=12.4 sysroot_linux-64=2.28 patchelf cuda-driver-dev,
            }
          - { platform: win32-x64, os: windows-2022, compiler: ninja }
    runs-on: ${{ matrix.os }}
    defaults: { run: { shell: "bash -el {0}" } }
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with: { node-version: 24 }
      - uses: mamba-org/setup-micromamba@v3
        with:
          environment-name: release
          create-args: ${{ matrix.compiler }} cuda-nvcc=12.9 cuda-version=12.9 libcublas-dev cuda-cudart-dev
          condarc: "channels: [conda-forge]"
      # conda's CUDA has no Visual Studio integration, so Ninja drives cl.
      - if: runner.os == 'Windows'
        uses: ilammy/msvc-dev-cmd@v1
      - run: npm ci --ignore-scripts
      - run: npm run release -- cuda
      - uses: actions/upload-artifact@v6
        with: { name: "tarball-cuda-${{ matrix.platform }}", path: release, if-no-files-found: error }

  pack:
    needs: build
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with: { node-version: 24 }
      - uses: actions/download-artifact@v7
        with: { pattern: "prebuilds-*", merge-multiple: true, path: prebuilds }
      - run: npm ci --ignore-scripts
      - run: npm run release -- pack
      - uses: actions/upload-artifact@v6
        with: { name: tarball-main, path: release, if-no-files-found: error }

  # As a user would, on the oldest Node that is supported, and with the CUDA package but no driver.
  install:
    needs: [pack, cuda]
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2022]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/setup-node@v5
        with: { node-version: "20.19" }
      - uses: actions/download-artifact@v7
        with: { pattern: "tarball-*", merge-multiple: true }
      - run: |
          shopt -s nullglob
          npm init --yes
          npm install --ignore-scripts ./vpsg-[0-9]*.tgz ./vpsg-cuda-"$(node -p 'process.platform + "-" + process.arch')"-*.tgz
          npx vpsg doctor --device "$DEVICE"
          npx vpsg locate node_modules/vpsg/examples/page.png "the red button" --model tiny --find --device "$DEVICE"
        env:
          # On macOS auto might take the paravirtual GPU. Elsewhere it must find its own way past CUDA to the CPU.
          DEVICE: ${{ runner.os == 'macOS' && 'cpu' || 'auto' }}
