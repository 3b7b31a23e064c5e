#pragma once

/// Marks a function of plain loops that is also compiled for AVX2; the loader picks one for the processor.
/// Sanitizers cannot start up with such functions.
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__) && !defined(__SANITIZE_ADDRESS__)
#define PARTS_VECTORIZED [[gnu::target_clones("avx2", "default"), gnu::flatten]]
#else
#define PARTS_VECTORIZED
#endif
