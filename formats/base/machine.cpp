#include "formats/base/machine.h"

#include <fcntl.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <fstream>
#include <thread>

namespace parts {
namespace {

/// Version 1 writes "no limit" as the greatest number of whole pages.
constexpr int64_t least_unlimited = int64_t{1} << 62;

/// The first two numbers of a file; 0 for "max", and for a file that is not there.
std::array<int64_t, 2> numbers_in(const std::string& path) {
    std::array<int64_t, 2> numbers{};
    std::ifstream(path) >> numbers[0] >> numbers[1];
    return numbers;
}

void lower_limit(std::optional<uint64_t>& limit, int64_t amount, int64_t unit = 1) {
    if (amount > 0 && amount < least_unlimited && unit > 0)
        limit = std::min<uint64_t>(limit.value_or(UINT64_MAX), (amount + unit - 1) / unit);
}

void read_group(const std::string& controllers, const std::string& directory, GroupLimits& limits) {
    const auto controls = [&](const std::string& name) {
        return ("," + controllers + ",").find("," + name + ",") != std::string::npos;
    };
    if (controllers.empty()) {
        const auto [quota, period] = numbers_in(directory + "/cpu.max");
        lower_limit(limits.cores, quota, period);
        lower_limit(limits.memory_bytes, numbers_in(directory + "/memory.max")[0]);
    }
    if (controls("cpu"))
        lower_limit(limits.cores, numbers_in(directory + "/cpu.cfs_quota_us")[0],
                    numbers_in(directory + "/cpu.cfs_period_us")[0]);
    if (controls("memory"))
        lower_limit(limits.memory_bytes, numbers_in(directory + "/memory.limit_in_bytes")[0]);
}

} // namespace

GroupLimits GroupLimits::read(const std::string& membership, const std::string& mount) {
    GroupLimits limits;
    std::ifstream lines(membership);
    std::string number;
    std::string controllers;
    std::string group;
    while (std::getline(lines, number, ':') && std::getline(lines, controllers, ':') && std::getline(lines, group)) {
        // A container sees only the end of its path, at the top of the mount.
        for (size_t end = group.size(); end != std::string::npos; end = group.rfind('/')) {
            group.resize(end);
            read_group(controllers, mount + "/" + controllers + group, limits);
        }
    }
    return limits;
}

size_t allowed_cores() {
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof(cores), &cores) == 0 ? CPU_COUNT(&cores) : std::thread::hardware_concurrency();
}

uint64_t resident_bytes() {
    static const int statm = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
    std::array<char, 128> text{};
    if (pread(statm, text.data(), text.size() - 1, 0) <= 0)
        return 0;
    char* second = nullptr;
    std::strtoull(text.data(), &second, 10);
    return std::strtoull(second, nullptr, 10) * sysconf(_SC_PAGESIZE);
}

uint64_t peak_memory_bytes() {
    // getrusage would count the memory of the process that started this one.
    constexpr std::string_view field = "VmHWM:";
    std::ifstream status("/proc/self/status");
    std::string word;
    while (status >> word && word != field) {
    }
    uint64_t kibibytes = 0;
    status >> kibibytes;
    return kibibytes << 10;
}

} // namespace parts
