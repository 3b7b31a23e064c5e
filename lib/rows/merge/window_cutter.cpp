#include "lib/rows/merge/window_cutter.h"

#include "formats/base/invariant.h"
#include "formats/base/memory.h"
#include "formats/base/workers.h"
#include "lib/rows/sort/long_runs.h"

#include <algorithm>
#include <numeric>

// Each source is read in chunks, and the next chunk always comes from the source whose loaded keys end first. Every
// row before that key is then in memory, in whichever source it lies: those rows are complete. Once they are enough,
// they become a window, and what was loaded beyond them waits for the next one.
//
// Two things move a cut. Rows with equal keys stay in one window if the engine's rule looks at them together; a group
// too large for that is handed out in pieces. And where one source is alone in a long key range, windows end at its
// granules, so that their compressed blocks can be copied.

namespace parts {
namespace {

constexpr BatchLimits least_chunk{.rows = 256, .bytes = 32 << 10};
/// A window's rows are numbered in 32 bits.
constexpr size_t max_window_rows = size_t{1} << 31;
/// A window is cut once it is this full.
constexpr double full_enough = 0.75;
/// A copy ends the result's open granule early, so it starts only for a stretch of this much of a window.
constexpr double worth_copying = 0.4;
/// Pieces are folded on one thread, so a group is left whole up to this many windows.
constexpr double large_group_windows = 3;
/// Only a window that holds a whole granule can be copied. ClickHouse makes them of up to 10 MiB.
constexpr uint64_t max_lone_granule_bytes = 12 << 20;

BatchLimits operator+(BatchLimits a, BatchLimits b) {
    return {a.rows + b.rows, a.bytes + b.bytes};
}

/// Each chunk costs time, and what is loaded beyond a window costs memory. That counts for more where rows are large.
BatchLimits chunk_of(BatchLimits window, size_t shares) {
    shares = std::max<size_t>(shares, 4);
    return {std::max(window.rows / shares, std::min(window.rows / 8 + 1, least_chunk.rows)),
            std::max(window.bytes / shares / 2, std::min(window.bytes / 8, least_chunk.bytes))};
}

/// The sort is stable, so a source is sorted exactly if each of its rows comes after the one before.
std::optional<size_t> source_out_of_order(const Window& window, std::span<const uint32_t> order) {
    if (window.slices.size() == 1)
        return std::ranges::is_sorted(order) ? std::nullopt : std::optional(window.slices[0].source);
    Buffer<uint8_t> is_due;
    is_due.append_zeros(order.size() + 1);
    uint8_t* due = is_due.data();
    size_t start = 0;
    for (const Slice& slice : window.slices)
        due[std::exchange(start, start + slice.rows)] = 1;
    for (const uint32_t row : order) {
        if (due[row] == 0) [[unlikely]] {
            auto slice = window.slices.begin();
            for (size_t end = slice->rows; end <= row; end += slice->rows)
                ++slice;
            return slice->source;
        }
        due[row + 1] = 1;
    }
    return std::nullopt;
}

} // namespace

WindowCutter::WindowCutter(MergeInputs inputs, SortKey key, EqualKeys equal_keys, BatchLimits window)
    : key_(std::move(key)), equal_keys_(equal_keys), window_(window) {
    uint64_t all_rows = 0;
    for (const std::unique_ptr<MergeInput>& input : inputs)
        all_rows += input->total_rows();
    for (std::unique_ptr<MergeInput>& input : inputs) {
        // A large source among many small ones fills most of each window, and gets chunks to match.
        const uint64_t rows = input->total_rows();
        const size_t shares = rows == 0 ? inputs.size() : std::min<uint64_t>(inputs.size(), all_rows / rows);
        sources_.emplace_back(std::move(input), key_, chunk_of(window, shares));
    }
}

void WindowCutter::start() {
    started_ = true;
    parallel_for(sources_.size(), [&](size_t i) { sources_[i].load(); });
    rebuild_heap();
    finished_ = unfinished_.empty();
}

void WindowCutter::rebuild_heap() {
    unfinished_.clear();
    for (size_t i = 0; i < sources_.size(); ++i)
        if (!sources_[i].has_ended())
            unfinished_.push_back(i);
    std::ranges::make_heap(unfinished_, [this](size_t a, size_t b) { return loads_later(a, b); });
}

bool WindowCutter::loads_later(size_t a, size_t b) const {
    const int order = sources_[a].last_key().compare(sources_[b].last_key());
    return order != 0 ? order > 0 : a > b;
}

BatchLimits WindowCutter::load_first() {
    const auto later = [this](size_t a, size_t b) { return loads_later(a, b); };
    std::ranges::pop_heap(unfinished_, later);
    InputBuffer& source = sources_[unfinished_.back()];
    const BatchLimits loaded = source.load();
    if (source.has_ended())
        unfinished_.pop_back();
    else
        std::ranges::push_heap(unfinished_, later);
    return loaded;
}

BatchLimits WindowCutter::size_of(const Counts& counts) const {
    BatchLimits size{0, 0};
    for (size_t i = 0; i < counts.size(); ++i)
        size = size + BatchLimits{counts[i], static_cast<uint64_t>(sources_[i].weight(counts[i]))};
    return size;
}

bool WindowCutter::fills(BatchLimits size, double windows) const {
    return static_cast<double>(size.rows) >= windows * static_cast<double>(window_.rows) ||
           static_cast<double>(size.bytes) >= windows * static_cast<double>(window_.bytes);
}

/// The rows that come before one of `source` whose key is `bound`, and in that source those equal to it.
WindowCutter::Counts WindowCutter::rows_before(size_t source, RowKey bound) const {
    Counts counts(sources_.size());
    for (size_t i = 0; i < counts.size(); ++i)
        counts[i] = sources_[i].count_before(bound, equal_keys_ == EqualKeys::may_split && i <= source);
    return counts;
}

/// The rows that come before every row that is still unread.
WindowCutter::Counts WindowCutter::complete_rows() const {
    if (!unfinished_.empty())
        return rows_before(unfinished_.front(), sources_[unfinished_.front()].last_key());
    Counts counts;
    for (const InputBuffer& source : sources_)
        counts.push_back(source.rows());
    return counts;
}

bool WindowCutter::meets_large_group(const Counts& complete) const {
    if (equal_keys_ == EqualKeys::may_split || unfinished_.empty())
        return false;
    const RowKey bound = sources_[unfinished_.front()].last_key();
    Counts with_group = complete;
    for (size_t i = 0; i < sources_.size(); ++i)
        with_group[i] = sources_[i].count_before(bound, true);
    const BatchLimits size = size_of(with_group);
    if (size.rows > max_window_rows)
        throw Error::refused("more than 2,147,483,648 rows have the same sorting key");
    return equal_keys_ == EqualKeys::come_in_pieces && fills(size, large_group_windows);
}

void WindowCutter::open_group() {
    const RowKey bound = sources_[unfinished_.front()].last_key();
    group_.emplace();
    for (const KeyColumn& column : *bound.key)
        group_->add("", slice(*column.values, bound.row, bound.row + 1));
    group_source_ = 0;
}

std::unique_ptr<Window> WindowCutter::next_piece() {
    Key key;
    for (size_t i = 0; i < key_.size(); ++i)
        key.push_back({group_.value().columns[i].get(), key_[i].descending});
    Counts counts(sources_.size());
    while (group_source_ < sources_.size() && !fills(size_of(counts))) {
        InputBuffer& source = sources_[group_source_];
        counts[group_source_] = source.count_before({&key, 0}, true);
        if (counts[group_source_] < source.rows() || source.has_ended())
            ++group_source_;
        else
            source.load();
    }
    const bool is_last = group_source_ == sources_.size();
    if (is_last) {
        group_.reset();
        rebuild_heap();
    }
    std::unique_ptr<Window> window = take_window(counts);
    window->piece = is_last ? GroupPiece::last : GroupPiece::open;
    return window;
}

bool WindowCutter::may_cut_before(size_t source, size_t row) const {
    const InputBuffer& rows = sources_[source];
    return equal_keys_ == EqualKeys::may_split || row == rows.rows() ||
           rows.key_at(row - 1).compare(rows.key_at(row)) < 0;
}

/// Where rows are so large that a window is less than a granule, and one source is alone, reads on to the granule's
/// end.
void WindowCutter::complete_lone_granule(Counts& counts) {
    if (unfinished_.empty())
        return;
    const size_t index = unfinished_.front();
    const InputBuffer& source = sources_[index];
    const std::span<const uint64_t> starts = source.input().copyable_granules();
    const auto start = std::ranges::lower_bound(starts, source.begin());
    if (starts.end() - start < 2 || *start != source.begin())
        return;
    const auto most = static_cast<double>(std::min(max_lone_granule_bytes, memory_budget().working_bytes() / 3));
    const size_t granule = start[1] - start[0];
    while (counts[index] < granule && counts[index] == std::reduce(counts.begin(), counts.end()) &&
           !unfinished_.empty() && unfinished_.front() == index &&
           source.weight(source.rows()) * static_cast<double>(granule) <= most * static_cast<double>(source.rows())) {
        load_first();
        counts = complete_rows();
    }
}

/// The whole granules at the start of a source's rows that come before every other source's. Nothing if its rows
/// start inside a granule.
std::optional<CopiedGranules> WindowCutter::leading_granules(size_t leader, const Counts& counts) const {
    const InputBuffer& source = sources_[leader];
    size_t alone = counts[leader];
    for (size_t i = 0; i < counts.size(); ++i)
        if (i != leader && counts[i] != 0)
            alone = std::min(alone, source.count_before(sources_[i].key_at(0), false));
    const std::span<const uint64_t> starts = source.input().copyable_granules();
    const auto first = std::ranges::lower_bound(starts, source.begin());
    const auto last = std::ranges::upper_bound(starts, source.begin() + alone) - 1;
    if (*first != source.begin() || last <= first || !may_cut_before(leader, *last - *first))
        return std::nullopt;
    return CopiedGranules{static_cast<uint64_t>(first - starts.begin()), static_cast<uint64_t>(last - starts.begin())};
}

/// Ends the window at the leader's first granule after the rows of all other sources, where a copy could start.
void WindowCutter::cut_before_lone_granules(size_t leader, Counts& counts) const {
    const InputBuffer& source = sources_[leader];
    size_t interleaved = 1;
    for (size_t i = 0; i < counts.size(); ++i)
        if (i != leader && counts[i] != 0)
            interleaved = std::max(interleaved, source.count_before(sources_[i].key_at(counts[i] - 1), true) + 1);
    const std::span<const uint64_t> starts = source.input().copyable_granules();
    const auto after = std::ranges::lower_bound(starts, source.begin() + interleaved);
    if (after == starts.end())
        return;
    if (const size_t rows = *after - source.begin(); rows < counts[leader] && may_cut_before(leader, rows))
        counts[leader] = rows;
}

/// Narrows the window to granules that can be copied, or else ends it where such granules may follow. Only the leader
/// is looked at: the source that the last window copied from, or the one with the most rows.
std::optional<CopiedGranules> WindowCutter::cut_for_copying(Counts& counts) {
    const std::optional<size_t> last_copied = std::exchange(copying_, std::nullopt);
    const size_t largest = std::ranges::max_element(counts) - counts.begin();
    const size_t leader = last_copied && counts[*last_copied] != 0 ? *last_copied : largest;
    const InputBuffer& source = sources_[leader];
    const std::span<const uint64_t> starts = source.input().copyable_granules();
    if (starts.empty() || counts[leader] == 0)
        return std::nullopt;
    if (const std::optional<CopiedGranules> granules = leading_granules(leader, counts)) {
        const size_t rows = starts[granules->last] - starts[granules->first];
        if (leader == last_copied || fills({rows, static_cast<uint64_t>(source.weight(rows))}, worth_copying)) {
            std::ranges::fill(counts, 0);
            counts[leader] = rows;
            copying_ = leader;
            return granules;
        }
    }
    cut_before_lone_granules(leader, counts);
    return std::nullopt;
}

std::unique_ptr<Window> WindowCutter::take_window(const Counts& counts) {
    auto window = std::make_unique<Window>();
    for (size_t i = 0; i < sources_.size(); ++i) {
        if (counts[i] == 0)
            continue;
        assert_invariant(counts[i] <= sources_[i].rows(), "a window takes only rows that are loaded");
        window->slices.push_back({i, sources_[i].begin(), counts[i]});
        sources_[i].hand_over(counts[i], *window);
    }
    assert_invariant(window->rows == window->slice_rows() && window->rows <= UINT32_MAX,
                     "a window numbers the rows of its slices in 32 bits");
    assert_invariant(no_rows_ || window->rows != 0, "the first window has a row");
    if (!no_rows_)
        no_rows_ = take(window->input.front().block, {});
    if (window->input.empty())
        window->input.push_back({*no_rows_});
    finished_ =
        !group_ && std::ranges::all_of(sources_, [](const InputBuffer& s) { return s.has_ended() && s.rows() == 0; });
    window->is_last = finished_;
    return window;
}

std::unique_ptr<Window> WindowCutter::next() {
    if (!started_)
        start();
    if (finished_)
        return nullptr;
    if (group_)
        return next_piece();
    Counts counts = complete_rows();
    for (BatchLimits ready = size_of(counts); !fills(ready, full_enough) && !unfinished_.empty();
         ready = size_of(counts)) {
        if (meets_large_group(counts)) {
            if (ready.rows != 0)
                break;
            open_group();
            return next_piece();
        }
        while (!fills(ready) && !unfinished_.empty())
            ready = ready + load_first();
        counts = complete_rows();
    }
    complete_lone_granule(counts);
    const std::optional<CopiedGranules> copied = cut_for_copying(counts);
    std::unique_ptr<Window> window = take_window(counts);
    assert_invariant(window->rows != 0 || finished_, "every window takes the merge forward");
    assert_invariant(!copied || window->slices.size() == 1, "copied granules come from one source");
    window->copied = copied;
    return window;
}

KeyOrder WindowCutter::order(Window& window, bool find_groups) const {
    window.merging = join_ranges(std::move(window.input));
    const Key key = key_of(window.merging, key_);
    std::vector<size_t> ends;
    ends.reserve(window.slices.size());
    for (size_t end = 0; const Slice& slice : window.slices)
        ends.push_back(end += slice.rows);
    if (std::optional<KeyOrder> merged = merge_long_runs(key, ends, find_groups))
        return std::move(*merged);
    KeyOrder order = order_by_key(key, window.rows, find_groups);
    assert_invariant(order.rows.size() == window.merging.rows, "ordering a window keeps every row");
    if (const std::optional<size_t> source = source_out_of_order(window, order.rows))
        throw sources_[*source].input().unsorted();
    return order;
}

} // namespace parts
