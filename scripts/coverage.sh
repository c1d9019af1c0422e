#!/usr/bin/env bash
# Measures which lines of src/ and nnapi/ the quick tests run, and fails below 90%. The report is
# build-coverage/report/index.html.
set -euo pipefail
cd "$(dirname "$0")/.."
build=$PWD/build-coverage

# shellcheck disable=SC2086
cmake -S . -B "$build" ${CMAKE_ARGS:-} -DCMAKE_BUILD_TYPE=Coverage -DCMAKE_C_FLAGS="--coverage -O1" \
    -DPINNACE_WERROR=OFF -DPINNACE_TESTS=ON -DPINNACE_BENCH=ON -DPINNACE_PYTHON=ON \
    -DPython_EXECUTABLE="$PWD/.venv/bin/python"
cmake --build "$build" --parallel "${JOBS:-2}"
cmake --install "$build" --component python --prefix "$build/site"
cp -r python/pinnace "$build/site"
find "$build" -name '*.gcda' -delete

# The counters fault in pages and add to the library, so the tests of those things are left out.
ctest --test-dir "$build" --parallel "${JOBS:-2}" --output-on-failure --exclude-regex 'real_time|media'
PYTHONPATH=$build/site PINNACE_COMMAND=$build/pinnace .venv/bin/pytest --quiet \
    --numprocesses "${JOBS:-2}" -k 'not (test_installing or test_interface or test_manual or real_time)'

# Threads race for the counters, so a few counts come out wrong, even below zero.
mkdir -p "$build/report"
.venv/bin/gcovr "$build/src" "$build/nnapi" --filter src/ --filter nnapi/ -j "${JOBS:-2}" \
    --merge-lines --merge-mode-functions merge-use-line-min --gcov-ignore-parse-errors all \
    --html-details "$build/report/index.html" --txt "$build/report/files.txt" --print-summary \
    --fail-under-line 90
