#include "formats/io/critical_path.h"

#include <chrono>

namespace parts {
namespace {

int64_t unshared_clock() {
    return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count() - shareable_nanoseconds();
}

} // namespace

int64_t& shareable_nanoseconds() {
    thread_local int64_t nanoseconds = 0;
    return nanoseconds;
}

ChainTimer::ChainTimer(int64_t& chain) : chain_(chain), started_(unshared_clock()) {}

ChainTimer::~ChainTimer() {
    chain_ += unshared_clock() - started_;
}

} // namespace parts
