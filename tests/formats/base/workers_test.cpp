#include "formats/base/buffer.h"
#include "formats/base/context.h"
#include "formats/base/machine.h"
#include "formats/base/workers.h"

#include <doctest/doctest.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <latch>
#include <numeric>
#include <stdexcept>
#include <vector>

using namespace parts;

TEST_CASE("a group waits for the tasks that its tasks add, and groups nest") {
    for (const size_t threads : {1, 4}) {
        const Context context({.threads = threads});
        std::atomic<int> leaves = 0;
        TaskGroup outer;
        for (int i = 0; i < 20; ++i)
            outer.run([&] { outer.run([&] { parallel_for(10, [&](size_t) { ++leaves; }); }); });
        outer.wait();
        CHECK(leaves == 200);
    }
}

TEST_CASE("every thread takes a task, and works in the context of the one who gave it") {
    const Context context({.threads = 4});
    std::latch all_running(4);
    std::atomic<int> at_home = 0;
    parallel_for(4, [&](size_t) {
        all_running.arrive_and_wait();
        at_home += &Context::current() == &context ? 1 : 0;
    });
    CHECK(at_home == 4);
}

TEST_CASE("no task starts after a failure or once its group is dropped") {
    const Context context({.threads = 1});
    int ran = 0;
    TaskGroup group;
    group.run([] { throw std::runtime_error("first"); });
    group.run([&] { ++ran; });
    CHECK_THROWS_WITH(group.wait(), "first");
    TaskGroup().run([&] { ++ran; });
    CHECK(ran == 0);
    group.run([&] { ++ran; });
    group.wait();
    CHECK(ran == 1);
}

TEST_CASE("of several failures the first in order is reported") {
    const auto fail_from_7 = [](size_t i) {
        if (i >= 7)
            throw std::runtime_error(std::to_string(i));
    };
    CHECK_THROWS_WITH(parallel_for(100, fail_from_7), "7");
    CHECK_THROWS_WITH(parallel_within_budget(std::vector<uint64_t>(100, 1), fail_from_7), "7");
}

TEST_CASE("what follows a turn runs in order") {
    std::vector<size_t> seen;
    parallel_in_turns(200, [&](size_t i, const std::function<void()>& await_turn) {
        await_turn();
        seen.push_back(i);
    });
    std::vector<size_t> expected(200);
    std::iota(expected.begin(), expected.end(), 0);
    CHECK(seen == expected);
}

TEST_CASE("jobs that do not fit in memory together run one after another") {
    const Context context({.threads = 3});
    std::atomic<int> running = 0;
    std::atomic<int> alone = 0;
    parallel_within_budget(std::vector<uint64_t>(20, context.memory.working_bytes()), [&](size_t) {
        alone += ++running == 1 ? 1 : 0;
        usleep(200);
        --running;
    });
    CHECK(alone == 20);
}

TEST_CASE("a limit lowers the threads, and stops the allocation that would pass it") {
    const uint64_t limit = 64 << 20;
    const Context context({.threads = 64, .memory_bytes = limit});
    CHECK(thread_count() < 8);
    CHECK_THROWS_AS(Bytes{limit}, MemoryExhausted);
}

TEST_CASE("the tightest control group counts, in either version") {
    const std::filesystem::path home = std::filesystem::temp_directory_path() / ("groups-" + std::to_string(getpid()));
    const auto write = [&](const std::string& name, const std::string& text) {
        create_directories((home / name).parent_path());
        std::ofstream(home / name) << text << '\n';
    };
    write("a/memory.max", "1000");
    write("a/b/memory.max", "max");
    write("a/cpu.max", "max 100000");
    write("a/b/cpu.max", "250000 100000");
    write("memory/memory.limit_in_bytes", "2000");
    write("memory/c/memory.limit_in_bytes", "9223372036854771712");
    write("cpu,cpuacct/cpu.cfs_quota_us", "-1");
    write("cpu,cpuacct/c/cpu.cfs_quota_us", "50000");
    write("cpu,cpuacct/c/cpu.cfs_period_us", "100000");
    const struct {
        std::string membership;
        std::optional<uint64_t> cores, memory_bytes;
    } cases[] = {{"0::/a/b", 3, 1000}, {"4:memory:/c\n2:cpu,cpuacct:/c\n1:cpuset:/", 1, 2000}, {"0::/", {}, {}}};
    for (const auto& c : cases) {
        CAPTURE(c.membership);
        write("membership", c.membership);
        const GroupLimits limits = GroupLimits::read(home / "membership", home);
        CHECK((limits.cores == c.cores));
        CHECK((limits.memory_bytes == c.memory_bytes));
    }
    remove_all(home);
}
