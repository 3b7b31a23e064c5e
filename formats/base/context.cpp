#include "formats/base/context.h"

#include "formats/base/machine.h"

#include <algorithm>
#include <utility>

namespace parts {
namespace {

thread_local Context* installed_context = nullptr;

size_t wanted_threads(size_t asked, const GroupLimits& group) {
    return asked != 0 ? asked : std::clamp<size_t>(allowed_cores(), 1, group.cores.value_or(SIZE_MAX));
}

} // namespace

Context::Context(Limits limits) : Context(limits, GroupLimits::read()) {}

Context::Context(Limits limits, const GroupLimits& group)
    : memory(limits.memory_bytes, group.memory_bytes),
      executor(memory.provide_for_threads(wanted_threads(limits.threads, group)), [this] { installed_context = this; }),
      outer_(std::exchange(installed_context, this)) {}

Context::~Context() {
    installed_context = outer_;
}

Context* Context::installed() {
    return installed_context;
}

Context& Context::current() {
    if (installed_context == nullptr) {
        thread_local Context alone({.threads = 1}, {});
    }
    return *installed_context;
}

} // namespace parts
