#include "formats/base/context.h"
#include "lib/rows/merge/pipeline.h"

#include <doctest/doctest.h>

#include <array>
#include <stdexcept>

using namespace parts;

namespace {

/// Numbers its windows in `rows`, and counts every breach of the order of the stages.
struct CountingPipeline {
    static constexpr size_t windows = 300;
    size_t cut = 0;
    size_t placed = 0;
    std::array<std::atomic<size_t>, 5> written{};
    std::atomic<size_t> breaches = 0;

    Pipeline stages(size_t threads) {
        return {.cut = [this, threads]() -> std::unique_ptr<Window> {
                    breaches += cut > written.back() + threads + 4 ? 1 : 0;
                    return cut == windows ? nullptr : std::make_unique<Window>(Window{.rows = cut++});
                },
                .order = [](Window& window) { window.keeps_input = true; },
                .place =
                    [this](Window& window) {
                        breaches += !window.keeps_input || window.rows != placed++ ? 1 : 0;
                        window.is_last = true;
                    },
                .consumers = 3,
                .late_consumers = 2,
                .consume =
                    [this](size_t consumer, Window& window) {
                        for (size_t early = 0; consumer >= 3 && early < 3; ++early)
                            breaches += written[early] <= window.rows ? 1 : 0;
                        breaches += !window.is_last || window.rows != written[consumer]++ ? 1 : 0;
                    }};
    }
};

} // namespace

TEST_CASE("every consumer sees every window in turn, the late consumers last, and few windows exist at a time") {
    for (const size_t threads : {1, 2, 4}) {
        const Context context({.threads = threads});
        CountingPipeline counting;
        run_pipeline(counting.stages(threads));
        CHECK(counting.breaches == 0);
        for (const std::atomic<size_t>& written : counting.written)
            CHECK(written == CountingPipeline::windows);
    }
}

TEST_CASE("a failure in a consumer ends the pipeline") {
    CountingPipeline counting;
    Pipeline stages = counting.stages(3);
    stages.consume = [](size_t consumer, Window& window) {
        if (consumer == 1 && window.rows == 20)
            throw std::runtime_error("consumer 1");
    };
    CHECK_THROWS_WITH(run_pipeline(stages), "consumer 1");
    CHECK(counting.cut < 40);
}
