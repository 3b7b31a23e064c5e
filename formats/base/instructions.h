#pragma once

#include <cstdint>

// For loops that are written once and compiled for each set of instructions. All sets must give the same result.

/// For all that stands between `with_instructions` and a function of one set, since only inlining passes the set on.
#define PARTS_INLINE [[gnu::always_inline]] inline
#define PARTS_AVX2 [[gnu::target("avx2,bmi,bmi2,lzcnt,popcnt")]]

namespace parts {

enum class Instructions : uint8_t { portable, avx2 };

/// Functions are overloaded on these.
struct Portable {};
struct Avx2 : Portable {};

inline Instructions best_instructions() {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2"))
        return Instructions::avx2;
#endif
    return Instructions::portable;
}

#ifdef __x86_64__
PARTS_AVX2 [[gnu::flatten]] auto with_avx2(auto body) {
    return body(Avx2{});
}
#endif

/// Calls `body(Portable{})` or `body(Avx2{})`, compiled for that set.
auto with_instructions([[maybe_unused]] Instructions instructions, auto body) {
#ifdef __x86_64__
    if (instructions == Instructions::avx2)
        return with_avx2(body);
#endif
    return body(Portable{});
}

/// Calls `body()`, compiled for the best instructions that this processor has.
auto with_best_instructions(auto body) {
    return with_instructions(best_instructions(), [&](auto /*set*/) { return body(); });
}

} // namespace parts
