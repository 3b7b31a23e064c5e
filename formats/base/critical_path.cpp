#include "formats/base/critical_path.h"

#include <algorithm>
#include <chrono>
#include <numeric>

namespace parts {

#ifdef PARTS_CRITICAL_PATH

namespace {

thread_local int64_t shareable_nanoseconds = 0;

int64_t unshared_clock() {
    return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count() -
           shareable_nanoseconds;
}

} // namespace

std::optional<double> shareable_seconds() {
    return static_cast<double>(shareable_nanoseconds) / 1e9;
}

Chains::~Chains() {
    const int64_t total = std::reduce(nanoseconds_.begin(), nanoseconds_.end());
    if (shareable_ == Shareable::none)
        shareable_nanoseconds -= total;
    else
        shareable_nanoseconds +=
            shareable_ == Shareable::all || total == 0 ? total : total - std::ranges::max(nanoseconds_);
}

Chains::Link::Link(Chains& chains, size_t chain) : chain_(chains.nanoseconds_[chain]) {
    chain_ -= unshared_clock();
}

Chains::Link::~Link() {
    chain_ += unshared_clock();
}

#else

std::optional<double> shareable_seconds() {
    return std::nullopt;
}

#endif

} // namespace parts
