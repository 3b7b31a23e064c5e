#include "lib/rows/merge/window_cutter.h"

#include "formats/base/memory.h"
#include "formats/base/workers.h"

#include <algorithm>
#include <numeric>

namespace parts {
namespace {

constexpr BatchLimits least_chunk{.rows = 256, .bytes = 32 << 10};
/// A window's rows are numbered in 32 bits.
constexpr size_t max_window_rows = size_t{1} << 31;
/// Pieces are folded on one thread, so a group is left whole up to this many windows.
constexpr double large_group_windows = 3;
/// Only a window that holds a whole granule can be copied. ClickHouse makes them of up to 10 MiB.
constexpr uint64_t max_lone_granule_bytes = 12 << 20;

BatchLimits operator+(BatchLimits a, BatchLimits b) {
    return {a.rows + b.rows, a.bytes + b.bytes};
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
    const size_t shares = 2 * std::max<size_t>(inputs.size(), 1);
    chunk_ = {std::max(window.rows / shares, std::min(window.rows / 8 + 1, least_chunk.rows)),
              std::max(window.bytes / shares, std::min(window.bytes / 8, least_chunk.bytes))};
    for (std::unique_ptr<MergeInput>& input : inputs)
        sources_.emplace_back(std::move(input), key_);
}

void WindowCutter::start() {
    started_ = true;
    parallel_for(sources_.size(), [&](size_t i) { sources_[i].load(chunk_); });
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
    const BatchLimits loaded = source.load(chunk_);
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
        counts[i] = sources_[i].count_before(bound, equal_keys_ == EqualKeys::may_part && i <= source);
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
    if (equal_keys_ == EqualKeys::may_part || unfinished_.empty())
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
            source.load(chunk_);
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
    return equal_keys_ == EqualKeys::may_part || row == rows.rows() ||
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

/// Gives the granules that no other source reaches into a window of their own, or else ends the window where such
/// granules may follow. A copy ends the open granule early, so only a long stretch starts one.
std::optional<CopiedGranules> WindowCutter::cut_for_copying(Counts& counts) {
    size_t first = std::ranges::max_element(counts) - counts.begin();
    first = copying_ && counts[*copying_] != 0 ? *copying_ : first;
    const bool goes_on = std::exchange(copying_, std::nullopt) == first;
    const InputBuffer& source = sources_[first];
    const std::span<const uint64_t> starts = source.input().copyable_granules();
    if (starts.empty() || counts[first] == 0)
        return std::nullopt;
    size_t lead = counts[first];
    for (size_t i = 0; i < counts.size(); ++i)
        if (i != first && counts[i] != 0)
            lead = std::min(lead, source.count_before(sources_[i].key_at(0), false));

    const auto from = std::ranges::lower_bound(starts, source.begin());
    const auto to = std::ranges::upper_bound(starts, source.begin() + lead) - 1;
    if (const size_t rows = *to - *from; *from == source.begin() && to > from && may_cut_before(first, rows) &&
                                         (goes_on || fills({rows, static_cast<uint64_t>(source.weight(rows))}, 0.4))) {
        std::ranges::fill(counts, 0);
        counts[first] = rows;
        copying_ = first;
        return CopiedGranules{static_cast<uint64_t>(from - starts.begin()), static_cast<uint64_t>(to - starts.begin())};
    }

    // The last row of another source in this window, and the start of the granule after it.
    size_t touched = 1;
    for (size_t i = 0; i < counts.size(); ++i)
        if (i != first && counts[i] != 0)
            touched = std::max(touched, source.count_before(sources_[i].key_at(counts[i] - 1), true) + 1);
    const auto after = std::ranges::lower_bound(starts, source.begin() + touched);
    if (after != starts.end() && *after - source.begin() < counts[first] &&
        may_cut_before(first, *after - source.begin()))
        counts[first] = *after - source.begin();
    return std::nullopt;
}

std::unique_ptr<Window> WindowCutter::take_window(const Counts& counts) {
    auto window = std::make_unique<Window>();
    for (size_t i = 0; i < sources_.size(); ++i) {
        if (counts[i] == 0)
            continue;
        window->slices.push_back({i, sources_[i].begin(), counts[i]});
        sources_[i].hand_over(counts[i], *window);
    }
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
    for (BatchLimits ready = size_of(counts); !fills(ready, 0.75) && !unfinished_.empty(); ready = size_of(counts)) {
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
    window->copied = copied;
    return window;
}

KeyOrder WindowCutter::order(Window& window, bool find_groups) const {
    window.merging = join_ranges(std::move(window.input));
    KeyOrder order = order_by_key(key_of(window.merging, key_), window.rows, find_groups);
    if (const std::optional<size_t> source = source_out_of_order(window, order.rows))
        throw sources_[*source].input().unsorted();
    return order;
}

} // namespace parts
