#include "lib/install/stop_signals.h"

#include <atomic>
#include <csignal>

namespace parts {
namespace {

/// With SIGPIPE, since a closed stderr must not end a run that has a table detached.
constexpr std::array stop_signal_numbers{SIGINT, SIGTERM, SIGHUP, SIGPIPE};

std::atomic<int> received_signal = 0;

void note_signal(int signal) {
    received_signal = signal;
}

void note_first_signal(int signal) {
    received_signal = signal;
    std::signal(signal, SIG_DFL);
}

} // namespace

StopSignals::StopSignals(Repeated repeated) {
    for (size_t i = 0; i < previous_.size(); ++i) {
        previous_[i] =
            std::signal(stop_signal_numbers[i], repeated == Repeated::ends ? note_first_signal : note_signal);
        // As under nohup.
        if (previous_[i] == SIG_IGN)
            std::signal(stop_signal_numbers[i], SIG_IGN);
    }
}

StopSignals::~StopSignals() {
    for (size_t i = 0; i < previous_.size(); ++i)
        std::signal(stop_signal_numbers[i], previous_[i]);
}

int StopSignals::received() {
    return received_signal;
}

} // namespace parts
