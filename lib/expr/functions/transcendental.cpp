#include "lib/expr/functions/families.h"

#include <cmath>
#include <limits>

// ClickHouse rounds most of these functions correctly, which the C library does not always do. So they are computed
// with more digits and then rounded. The others it takes from the C library, as is done here.

namespace parts {

#ifdef __x86_64__
using Quad = __float128;
#else
using Quad = long double;
#endif

// The C library has these for every compiler, but its header declares them only for some.
extern "C" {
Quad quad_exp(Quad) __asm__("expf128");
Quad quad_exp2(Quad) __asm__("exp2f128");
Quad quad_log(Quad) __asm__("logf128");
Quad quad_log2(Quad) __asm__("log2f128");
Quad quad_log10(Quad) __asm__("log10f128");
Quad quad_log1p(Quad) __asm__("log1pf128");
Quad quad_cbrt(Quad) __asm__("cbrtf128");
Quad quad_sin(Quad) __asm__("sinf128");
Quad quad_cos(Quad) __asm__("cosf128");
Quad quad_atan2(Quad, Quad) __asm__("atan2f128");
Quad quad_hypot(Quad, Quad) __asm__("hypotf128");
}

namespace {

/// Whether a result that may be off by a few of its last bits can round to only one double.
bool rounds_surely(long double result) {
    constexpr long double margin = 8 * std::numeric_limits<long double>::epsilon();
    return static_cast<double>(result * (1 - margin)) == static_cast<double>(result * (1 + margin));
}

Binder of_doubles(std::function<double(double, double)> function) {
    return [function = std::move(function)](const Call& call) -> BoundFunction {
        call.require(call[0].is_number() && call.types.back()->is_number());
        return {double_type(), [function](const Operands& in) {
                    Doubles values = doubles(in.front());
                    const Doubles seconds = doubles(in.back());
                    for (size_t i = 0; i < in.rows; ++i)
                        values[i] = function(values[i], seconds[i]);
                    return from_doubles(values, double_type());
                }};
    };
}

Binder from_library(double (*function)(double)) {
    return of_doubles([function](double x, double /*same*/) { return function(x); });
}

Binder correctly_rounded(long double (*quick)(long double), Quad (*precise)(Quad)) {
    return of_doubles([=](double x, double /*same*/) {
        const long double result = quick(x);
        return rounds_surely(result) ? static_cast<double>(result) : static_cast<double>(precise(x));
    });
}

Binder correctly_rounded(Quad (*precise)(Quad, Quad)) {
    return of_doubles([precise](double x, double y) { return static_cast<double>(precise(x, y)); });
}

/// ClickHouse's own power function is sure to agree only where the power is a whole number that a double holds.
double exact_power(double base, double exponent) {
    const double power = std::pow(base, exponent);
    const bool whole = base == std::trunc(base) && exponent == std::trunc(exponent);
    if (!whole || (base != 2 && (exponent < 0 || std::abs(power) > 0x1p53)))
        throw Error::refused("the function pow is supported only where its result is a whole number below 2^53");
    return power;
}

} // namespace

Functions transcendental_functions() {
    return {
        {"sqrt", 1, 1, from_library(std::sqrt), any_case},
        {"pow", 2, 2, of_doubles(exact_power), any_case, {"power"}},
        {"exp", 1, 1, correctly_rounded(std::exp, quad_exp), any_case},
        {"exp2", 1, 1, correctly_rounded(std::exp2, quad_exp2)},
        {"log", 1, 1, correctly_rounded(std::log, quad_log), any_case, {"ln"}},
        {"log2", 1, 1, correctly_rounded(std::log2, quad_log2), any_case},
        {"log10", 1, 1, correctly_rounded(std::log10, quad_log10), any_case},
        {"log1p", 1, 1, correctly_rounded(std::log1p, quad_log1p)},
        {"cbrt", 1, 1, correctly_rounded(std::cbrt, quad_cbrt)},
        {"sin", 1, 1, correctly_rounded(std::sin, quad_sin), any_case},
        {"cos", 1, 1, correctly_rounded(std::cos, quad_cos), any_case},
        {"atan2", 2, 2, correctly_rounded(quad_atan2), any_case},
        {"hypot", 2, 2, correctly_rounded(quad_hypot), any_case},
        {"sinh", 1, 1, from_library(std::sinh)},
        {"cosh", 1, 1, from_library(std::cosh)},
        {"asinh", 1, 1, from_library(std::asinh)},
        {"acosh", 1, 1, from_library(std::acosh)},
        {"atanh", 1, 1, from_library(std::atanh)},
        {"erf", 1, 1, from_library(std::erf), any_case},
        {"erfc", 1, 1, from_library(std::erfc), any_case},
        {"tgamma", 1, 1, from_library(std::tgamma)},
        {"sigmoid", 1, 1, formula("1 / (1 + exp(-toFloat64(_1)))")},
        {"tanh", 1, 1, formula("2 / (1 + exp(-2 * toFloat64(_1))) - 1"), any_case},
        {"degrees", 1, 1, formula("toFloat64(_1) * (180 / pi())"), any_case},
        {"radians", 1, 1, formula("toFloat64(_1) * (pi() / 180)"), any_case},
        {"pi", 0, 0, formula("3.141592653589793"), any_case},
        {"e", 0, 0, formula("2.718281828459045")},
    };
}

} // namespace parts
