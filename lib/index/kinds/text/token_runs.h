#pragma once

#include "formats/storage/spill.h"
#include "lib/index/kinds/text/postings.h"

#include <deque>

// An external sort of tokens with their rows.

namespace parts {

/// Takes one stretch of the tokens, in order. Stretches are filled side by side, and delivered in order.
class TokenSink {
public:
    virtual ~TokenSink() = default;

    /// A token with many rows comes several times, and `is_last` only once.
    virtual void add(std::string_view token, Postings rows, bool is_last) = 0;
    /// What waits for `deliver`.
    [[nodiscard]] virtual size_t held_bytes() const = 0;
    /// Is called only once all earlier stretches are delivered, and after the last `add`.
    virtual void deliver() = 0;
};

/// Tokens in order with their rows, in chunks that can be decoded alone.
class EncodedRun {
public:
    explicit EncodedRun(size_t chunk_bytes = 8 << 10) : chunk_bytes_(chunk_bytes) {}

    void add(std::string_view token, Postings rows);
    [[nodiscard]] size_t size() const { return bytes_.size(); }

private:
    friend class TokenRuns;

    size_t chunk_bytes_;
    Bytes bytes_;
    std::vector<size_t> chunk_starts_;
};

/// Runs of ever later rows. They are merged as they gather, so that memory stays bounded.
class TokenRuns {
public:
    /// Scratch files have names that start with `path`.
    explicit TokenRuns(std::string path) : path_(std::move(path)) {}

    void add(const EncodedRun& run);
    /// Gives all tokens, with their rows from all runs, to sinks.
    void merge(const std::function<std::unique_ptr<TokenSink>()>& make_sink) const;

    struct Chunk {
        std::string first_token; ///< Cut short if it is long.
        Spill::Record record;
    };
    struct Run {
        const Spill* spill = nullptr;
        std::vector<Chunk> chunks;
    };

private:
    struct Level {
        std::unique_ptr<Spill> spill;
        std::vector<Run> runs;
    };
    class RunSink;

    Level& start_run(size_t level);
    static void extend_run(Level& level, const EncodedRun& more);

    std::string path_;
    std::deque<Level> levels_; ///< The later, the older its rows.
};

} // namespace parts
