#pragma once

#include <cstdint>
#include <optional>
#include <vector>

// Measures, in a run on one thread, how much of the time more threads could have shared. Only a build with the
// option PARTS_CRITICAL_PATH does so: in any other, all of this is empty.

namespace parts {

/// The time that this thread has spent outside the longest chain of dependent work. Nothing if it is not measured.
std::optional<double> shareable_seconds();

/// Chains of work that more threads would run side by side.
class Chains {
public:
    enum class Shareable : uint8_t {
        beside_longest,
        all,  ///< Any idle thread could do any piece.
        none, ///< It runs in order, although the work around it does not.
    };

#ifdef PARTS_CRITICAL_PATH
    explicit Chains(size_t count, Shareable shareable = Shareable::beside_longest)
        : nanoseconds_(count), shareable_(shareable) {}
    ~Chains();

    /// Adds to a chain the time that passes while it lives, less what is shareable inside that.
    class Link {
    public:
        Link(Chains& chains, size_t chain);
        ~Link();

    private:
        int64_t& chain_;
    };

private:
    std::vector<int64_t> nanoseconds_;
    Shareable shareable_;
#else
    explicit Chains(size_t /*count*/, Shareable /*shareable*/ = {}) {}
    struct Link {
        Link(Chains& /*chains*/, size_t /*chain*/) {}
    };
#endif
};

} // namespace parts
