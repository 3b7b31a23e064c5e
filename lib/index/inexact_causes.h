#pragma once

#include "formats/base/error.h"

#include <mutex>
#include <set>

namespace parts {

/// Why a plan is not exact, such as a function that refuses a stored value. Threads may share it.
class InexactCauses {
public:
    /// The result of `judge`; or, if that refuses, `unknown`, which must rule nothing out.
    template <class Result, class Judge>
    Result attempt(Result unknown, const Judge& judge) {
        try {
            return judge();
        } catch (const Error& error) {
            if (error.kind != ErrorKind::refused)
                throw;
            add(error.cause);
            return unknown;
        }
    }

    void add(std::string cause) {
        const std::scoped_lock lock(mutex_);
        causes_.insert(std::move(cause));
    }
    /// Once no thread adds any.
    [[nodiscard]] const std::set<std::string>& causes() const { return causes_; }

private:
    std::mutex mutex_;
    std::set<std::string> causes_;
};

} // namespace parts
