#include "formats/base/critical_path.h"

#include <algorithm>
#include <chrono>

namespace parts {
namespace {

int64_t unshared_clock() {
    return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count() -
           shareable_nanoseconds();
}

} // namespace

int64_t& shareable_nanoseconds() {
    thread_local int64_t nanoseconds = 0;
    return nanoseconds;
}

void run_one_by_one(size_t count, const std::function<void(size_t)>& body) {
    int64_t longest = 0;
    for (size_t i = 0; i < count; ++i) {
        int64_t chain = 0;
        {
            const ChainTimer timer(chain);
            body(i);
        }
        shareable_nanoseconds() += std::min(chain, longest);
        longest = std::max(chain, longest);
    }
}

ChainTimer::ChainTimer(int64_t& chain) : chain_(chain), started_(unshared_clock()) {}

ChainTimer::~ChainTimer() {
    chain_ += unshared_clock() - started_;
}

} // namespace parts
