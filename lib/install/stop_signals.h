#pragma once

#include <array>

namespace parts {

/// While one exists, SIGINT, SIGTERM and SIGHUP do not end the process, and are only noted. They may nest.
class StopSignals {
public:
    /// Whether a signal that comes again ends the process at once.
    enum class Repeated : bool { waits, ends };

    explicit StopSignals(Repeated repeated);
    StopSignals(const StopSignals&) = delete;
    StopSignals& operator=(const StopSignals&) = delete;
    ~StopSignals();

    /// The last one noted, or 0.
    static int received();

private:
    std::array<void (*)(int), 4> previous_{};
};

} // namespace parts
