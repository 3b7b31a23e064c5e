#include "lib/index/kinds/text/token_runs.h"

#include "formats/base/workers.h"
#include "lib/index/kinds/text/inverter.h"

#include <algorithm>
#include <bit>

// An entry of a run is a token, a count, and the gaps between its rows. A token may have several in a row.

namespace parts {
namespace {

constexpr size_t runs_per_merge = 128;
constexpr size_t run_bytes_in_memory = 2 << 20;
constexpr size_t merged_chunk_bytes = 16 << 10;
constexpr size_t max_entry_rows = 8192;
constexpr size_t max_bound_bytes = 64;
constexpr size_t max_held_bytes = 2 << 20;

// Runs are the program's own, and so are read without checks.
uint64_t take_run_varint(const char*& at) {
    uint64_t value = static_cast<uint8_t>(*at++);
    if (value < 0x80)
        return value;
    value &= 0x7f;
    for (unsigned shift = 7;; shift += 7) {
        const uint64_t byte = static_cast<uint8_t>(*at++);
        value |= (byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
}

char* store_run_varint(char* at, uint64_t value) {
    for (; value >= 0x80; value >>= 7)
        *at++ = static_cast<char>(value | 0x80);
    *at++ = static_cast<char>(value);
    return at;
}

/// The tokens from `low` up to `high`, or to the end if that is null.
struct TokenStretch {
    std::string_view low;
    const std::string_view* high = nullptr;
};

/// Stands at one entry of a run.
class RunCursor {
public:
    RunCursor(const TokenRuns::Run& run, TokenStretch stretch) : run_(run), high_(stretch.high) {
        const auto before = [&](const TokenRuns::Chunk& chunk) { return chunk.first_token < stretch.low; };
        next_chunk_ = std::max<size_t>(1, std::ranges::partition_point(run.chunks, before) - run.chunks.begin()) - 1;
        Buffer<uint32_t> skipped;
        for (advance(); !is_done_ && token_ < stretch.low; skipped.clear())
            take_rows(skipped);
    }

    [[nodiscard]] bool is_done() const { return is_done_; }
    [[nodiscard]] std::string_view token() const { return token_; }
    /// Ordered as the tokens are, except that different ones may share it. The greatest at the end.
    [[nodiscard]] uint64_t key() const { return is_done_ ? UINT64_MAX : __builtin_bswap64(token_head(token_)); }

    /// Appends the entry's rows, and goes to the next.
    void take_rows(Buffer<uint32_t>& out) {
        const char* at = at_;
        const size_t count = take_run_varint(at);
        uint32_t row = 0;
        for (uint32_t& next : std::span(out.extend(count), count))
            next = row += static_cast<uint32_t>(take_run_varint(at));
        at_ = at;
        advance();
    }

private:
    void advance() {
        if (at_ == chunk_.end()) {
            is_done_ = next_chunk_ == run_.chunks.size();
            if (is_done_)
                return;
            run_.spill->read(run_.chunks[next_chunk_++].record, chunk_);
            at_ = chunk_.data();
            may_end_in_chunk_ = high_ != nullptr &&
                                (next_chunk_ == run_.chunks.size() || run_.chunks[next_chunk_].first_token >= *high_);
        }
        const size_t length = take_run_varint(at_);
        token_ = {at_, length};
        at_ += length;
        is_done_ = may_end_in_chunk_ && token_ >= *high_;
    }

    const TokenRuns::Run& run_;
    const std::string_view* high_;
    size_t next_chunk_ = 0;
    Bytes chunk_;
    const char* at_ = nullptr;
    std::string_view token_;
    bool may_end_in_chunk_ = false;
    bool is_done_ = false;
};

/// A tree of losers. Of equal tokens, that of the earlier run wins.
class RunTournament {
public:
    RunTournament(std::span<const TokenRuns::Run* const> runs, TokenStretch stretch) : losers_(runs.size()) {
        cursors_.reserve(runs.size());
        for (const TokenRuns::Run* run : runs)
            cursors_.emplace_back(*run, stretch);
        winner_ = play(1);
    }

    [[nodiscard]] RunCursor& first() { return cursors_[winner_.run]; }
    /// After the first cursor has moved.
    void replay() {
        Player best{first().key(), winner_.run};
        for (size_t node = (cursors_.size() + best.run) / 2; node != 0; node /= 2) {
            const Player other = losers_[node];
            const bool loses = beats(other, best);
            losers_[node] = loses ? best : other;
            best = loses ? other : best;
        }
        winner_ = best;
    }

private:
    struct Player {
        uint64_t key = 0;
        size_t run = 0;
    };

    [[nodiscard]] bool beats(Player a, Player b) const {
        return a.key == b.key ? wins_tie(a.run, b.run) : a.key < b.key;
    }
    [[nodiscard]] bool wins_tie(size_t a, size_t b) const {
        if (cursors_[a].is_done() || cursors_[b].is_done())
            return !cursors_[a].is_done();
        const int order = cursors_[a].token().compare(cursors_[b].token());
        return order == 0 ? a < b : order < 0;
    }
    Player play(size_t node) {
        if (node >= cursors_.size())
            return {cursors_[node - cursors_.size()].key(), node - cursors_.size()};
        const Player left = play(2 * node);
        const Player right = play(2 * node + 1);
        const bool left_wins = beats(left, right);
        losers_[node] = left_wins ? right : left;
        return left_wins ? left : right;
    }

    std::vector<RunCursor> cursors_;
    std::vector<Player> losers_;
    Player winner_;
};

/// Tokens that cut the runs into stretches of a few chunks of each, so that little is read twice.
std::vector<std::string_view> stretch_bounds(std::span<const TokenRuns::Run* const> runs) {
    std::vector<std::string_view> firsts;
    for (const TokenRuns::Run* run : runs)
        for (const TokenRuns::Chunk& chunk : run->chunks)
            firsts.emplace_back(chunk.first_token);
    std::ranges::sort(firsts);
    const size_t step = std::max<size_t>(64, 3 * runs.size());
    std::vector<std::string_view> bounds{{}};
    for (size_t i = step; i < firsts.size(); i += step)
        if (firsts[i] != bounds.back())
            bounds.push_back(firsts[i]);
    return bounds;
}

void merge_token_runs(std::span<const TokenRuns::Run* const> runs,
                      const std::function<std::unique_ptr<TokenSink>()>& make_sink) {
    const std::vector<std::string_view> bounds = stretch_bounds(runs);
    parallel_in_turns(runs.empty() ? 0 : bounds.size(), [&](size_t i, const std::function<void()>& await_turn) {
        RunTournament cursors(runs, {bounds[i], i + 1 < bounds.size() ? &bounds[i + 1] : nullptr});
        const std::unique_ptr<TokenSink> sink = make_sink();
        bool has_turn = false;
        const auto deliver = [&] {
            if (!std::exchange(has_turn, true))
                await_turn();
            sink->deliver();
        };
        Bytes token;
        Buffer<uint32_t> rows;
        for (bool is_new = true; !cursors.first().is_done();) {
            if (is_new) {
                token.clear();
                put_bytes(token, cursors.first().token());
            }
            cursors.first().take_rows(rows);
            cursors.replay();
            is_new = cursors.first().is_done() || cursors.first().token() != view(token);
            if (!is_new && rows.size() < max_entry_rows)
                continue;
            sink->add(view(token), rows, is_new);
            rows.clear();
            if (sink->held_bytes() >= max_held_bytes)
                deliver();
        }
        deliver();
    });
}

} // namespace

void EncodedRun::add(std::string_view token, Postings rows) {
    for (size_t done = 0; done < rows.size(); done += max_entry_rows) {
        const Postings some = rows.subspan(done, std::min(max_entry_rows, rows.size() - done));
        if (chunk_starts_.empty() || bytes_.size() - chunk_starts_.back() >= chunk_bytes_)
            chunk_starts_.push_back(bytes_.size());
        char* at = store_run_varint(bytes_.extend(20 + token.size() + 5 * some.size()), token.size());
        at = store_run_varint(std::ranges::copy(token, at).out, some.size());
        uint32_t previous = 0;
        for (const uint32_t row : some)
            at = store_run_varint(at, row - std::exchange(previous, row));
        bytes_.resize(at - bytes_.data());
    }
}

class TokenRuns::RunSink final : public TokenSink {
public:
    explicit RunSink(Level& level) : level_(level) {}

    void add(std::string_view token, Postings rows, bool /*is_last*/) override { held_.add(token, rows); }
    [[nodiscard]] size_t held_bytes() const override { return held_.size(); }
    void deliver() override { extend_run(level_, std::exchange(held_, EncodedRun(merged_chunk_bytes))); }

private:
    Level& level_;
    EncodedRun held_{merged_chunk_bytes};
};

TokenRuns::Level& TokenRuns::start_run(size_t level) {
    Level& target = level < levels_.size() ? levels_[level] : levels_.emplace_back();
    if (!target.spill)
        target.spill = std::make_unique<Spill>(path_ + std::to_string(level), level == 0 ? run_bytes_in_memory : 0);
    target.runs.push_back({.spill = target.spill.get()});
    return target;
}

void TokenRuns::extend_run(Level& level, const EncodedRun& more) {
    const Spill::Record whole = level.spill->add(view(more.bytes_));
    for (size_t i = 0; i < more.chunk_starts_.size(); ++i) {
        const size_t begin = more.chunk_starts_[i];
        const size_t end = i + 1 < more.chunk_starts_.size() ? more.chunk_starts_[i + 1] : more.size();
        const char* token = &more.bytes_[begin];
        const size_t length = std::min<size_t>(take_run_varint(token), max_bound_bytes);
        level.runs.back().chunks.push_back({{token, length}, {whole.offset + begin, end - begin}});
    }
}

void TokenRuns::add(const EncodedRun& run) {
    if (run.size() == 0)
        return;
    extend_run(start_run(0), run);
    for (size_t level = 0; levels_[level].runs.size() == runs_per_merge; ++level) {
        Level& next = start_run(level + 1);
        std::vector<const Run*> runs;
        for (const Run& full : levels_[level].runs)
            runs.push_back(&full);
        merge_token_runs(runs, [&] { return std::make_unique<RunSink>(next); });
        levels_[level] = {};
    }
}

void TokenRuns::merge(const std::function<std::unique_ptr<TokenSink>()>& make_sink) const {
    std::vector<const Run*> runs;
    for (auto level = levels_.rbegin(); level != levels_.rend(); ++level)
        for (const Run& run : level->runs)
            runs.push_back(&run);
    merge_token_runs(runs, make_sink);
}

} // namespace parts
