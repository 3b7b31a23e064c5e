#include "lib/rows/merge/window_cutter.h"

#include "lib/rows/sort/key_order.h"
#include "lib/rows/source/part_rows.h"

#include <algorithm>
#include <numeric>

namespace parts {
namespace {

constexpr size_t min_chunk_rows = 256;
/// A window's rows are numbered in 32 bits.
constexpr size_t max_window_rows = size_t{1} << 31;

} // namespace

/// Rows [begin, begin + rows) of a part, loaded and not yet handed out.
struct WindowCutter::Source {
    const Part* part = nullptr;
    std::vector<std::unique_ptr<ColumnCursor>> cursors;
    std::vector<Column> buffers;
    Key key;
    uint64_t begin = 0;
    size_t rows = 0;

    [[nodiscard]] uint64_t unread() const { return part->rows - begin - rows; }
};

Error unsorted_source(const Part& source) {
    return Error::damaged("the rows are not sorted by the table's ORDER BY key: the definition is wrong or the part "
                          "is damaged",
                          "give the table's own definition with --schema and its server's --timezone, or run "
                          "parts check on this part")
        .in(source.directory);
}

WindowCutter::WindowCutter(const RowMerge& merge, std::vector<std::string> columns, size_t window_rows,
                           bool whole_groups)
    : merge_(merge), names_(std::move(columns)), window_rows_(window_rows),
      chunk_rows_(std::max(window_rows / (2 * merge.sources.size()), std::min(window_rows / 8 + 1, min_chunk_rows))),
      whole_groups_(whole_groups) {
    std::vector<TypePtr> types;
    for (const std::string& name : names_) {
        const ColumnDefinition* column = merge.table.find_column(name);
        types.push_back(column != nullptr ? column->type : hidden_column_type(name));
    }
    const KeyDefinition& key = merge.table.sorting_key;
    for (const ExprPtr& element : key.expressions) {
        const bool stored = element->kind == ExprKind::column;
        key_places_.push_back(stored ? std::ranges::find(names_, element->name) - names_.begin() : types.size());
        if (!stored)
            types.push_back(type_of(*element));
    }
    for (const Part* part : merge.sources) {
        Source& source = *sources_.emplace_back(new Source{.part = part});
        for (const TypePtr& type : types)
            source.buffers.emplace_back(type);
        for (size_t i = 0; i < key.size(); ++i)
            source.key.push_back({&source.buffers[key_places_[i]], key.descending[i]});
        if (part->rows != 0)
            load_chunk(sources_.size() - 1);
    }
}

WindowCutter::~WindowCutter() = default;

bool WindowCutter::loads_later(size_t a, size_t b) const {
    const int order = compare_keys(sources_[a]->key, sources_[a]->rows - 1, sources_[b]->key, sources_[b]->rows - 1);
    return order != 0 ? order > 0 : a > b;
}

void WindowCutter::load_chunk(size_t index) {
    Source& source = *sources_[index];
    const size_t count = std::min<uint64_t>(chunk_rows_, source.unread());
    for (size_t i = 0; i < names_.size(); ++i) {
        if (source.cursors.size() == i)
            source.cursors.push_back(ColumnCursor::open(*source.part, &merge_.table, names_[i]));
        source.cursors[i]->read(count, source.buffers[i]);
    }
    const KeyDefinition& key = merge_.table.sorting_key;
    if (source.buffers.size() > names_.size()) {
        Block inputs{.rows = count};
        for (const NameAndType& input : key.columns) {
            const Column& buffer = source.buffers[std::ranges::find(names_, input.name) - names_.begin()];
            inputs.add(input.name, slice(buffer, source.rows, source.rows + count));
        }
        for (size_t i = 0; i < key.size(); ++i)
            if (key_places_[i] >= names_.size())
                source.buffers[key_places_[i]].append(*evaluate(*key.expressions[i], inputs));
    }
    source.rows += count;
    if (source.rows > max_window_rows)
        throw Error::refused("more than 2,147,483,648 rows have the same sorting key").in(source.part->directory);
    if (source.unread() != 0) {
        unfinished_.push_back(index);
        std::ranges::push_heap(unfinished_, [this](size_t a, size_t b) { return loads_later(a, b); });
        return;
    }
    for (const auto& cursor : source.cursors)
        cursor->verify_end();
    source.cursors.clear();
}

/// For each source, how many loaded rows come before every row that is still unread. An unfinished source always
/// keeps a row back, so the search also proves the order across the cut.
std::vector<size_t> WindowCutter::complete_rows() const {
    std::vector<size_t> counts;
    for (size_t i = 0; i < sources_.size(); ++i) {
        const Source& source = *sources_[i];
        size_t low = unfinished_.empty() ? source.rows : 0;
        for (size_t high = source.rows; low < high;) {
            const Source& first = *sources_[unfinished_.front()];
            const size_t middle = low + (high - low) / 2;
            const int order = compare_keys(source.key, middle, first.key, first.rows - 1);
            const bool tie_is_earlier = i < unfinished_.front() || (&source == &first && middle + 1 < source.rows);
            if (order < 0 || (order == 0 && !whole_groups_ && tie_is_earlier))
                low = middle + 1;
            else
                high = middle;
        }
        if (low == source.rows && source.unread() != 0)
            throw unsorted_source(*source.part);
        counts.push_back(low);
    }
    return counts;
}

/// Gives the end of a large source a window of its own if no other row comes before it, so that its copy and the
/// next source's stay whole.
void WindowCutter::isolate_ending_source(std::vector<size_t>& counts) const {
    for (size_t i = 0; merge_.may_copy && i < sources_.size(); ++i) {
        const Source& ending = *sources_[i];
        if (counts[i] == 0 || ending.begin + counts[i] != ending.part->rows || ending.part->rows < window_rows_)
            continue;
        const auto follows = [&](const std::unique_ptr<Source>& other) {
            return other.get() == &ending || other->rows == 0 ||
                   compare_keys(ending.key, counts[i] - 1, other->key, 0) < 0;
        };
        if (std::ranges::all_of(sources_, follows)) {
            std::ranges::fill(counts, 0);
            counts[i] = ending.rows;
            return;
        }
    }
}

/// Ends a window of one source where a granule ends, so that whole granules can be copied.
void WindowCutter::align_lone_source(std::vector<size_t>& counts) const {
    const auto has_rows = [](size_t count) { return count != 0; };
    if (!merge_.may_copy || std::ranges::count_if(counts, has_rows) != 1)
        return;
    const size_t index = std::ranges::find_if(counts, has_rows) - counts.begin();
    const Source& source = *sources_[index];
    const std::vector<uint64_t>& starts = source.part->granule_starts;
    auto end = std::ranges::lower_bound(starts, source.begin);
    if (*end == source.begin)
        end = std::ranges::upper_bound(starts, source.begin + counts[index]) - 1;
    const size_t count = *end - source.begin;
    if (count == 0 || count >= counts[index])
        return;
    const int order = compare_keys(source.key, count - 1, source.key, count);
    if (order < 0 || (order == 0 && !whole_groups_))
        counts[index] = count;
}

std::unique_ptr<Window> WindowCutter::take_window(const std::vector<size_t>& counts) {
    auto window = std::make_unique<Window>();
    std::vector<ColumnPtr> columns;
    for (size_t place = 0; place < sources_.front()->buffers.size(); ++place) {
        Column joined(sources_.front()->buffers[place].type);
        uint64_t bytes = 0;
        uint64_t offsets = 0;
        for (const auto& source : sources_) {
            bytes += source->buffers[place].data.size();
            offsets += source->buffers[place].offsets.size();
        }
        joined.data.reserve(bytes);
        joined.offsets.reserve(offsets);
        for (size_t i = 0; i < sources_.size(); ++i) {
            if (counts[i] == 0)
                continue;
            Column& buffer = sources_[i]->buffers[place];
            joined.append(buffer, 0, counts[i]);
            // A source that will load more keeps its buffer's memory.
            Column rest = slice(buffer, counts[i], sources_[i]->rows);
            buffer.clear();
            if (sources_[i]->unread() != 0)
                buffer.append(rest);
            else
                buffer = std::move(rest);
        }
        columns.push_back(std::make_shared<const Column>(std::move(joined)));
    }
    for (size_t i = 0; i < sources_.size(); ++i) {
        if (counts[i] != 0)
            window->slices.push_back({i, sources_[i]->begin, counts[i]});
        sources_[i]->begin += counts[i];
        sources_[i]->rows -= counts[i];
        window->rows += counts[i];
    }
    for (const size_t place : key_places_)
        window->keys.push_back(columns[place]);
    columns.resize(names_.size());
    window->carried = {window->rows, names_, std::move(columns)};
    finished_ = std::ranges::all_of(sources_, [](const auto& source) { return source->begin == source->part->rows; });
    window->is_last = finished_;
    return window;
}

std::unique_ptr<Window> WindowCutter::next() {
    if (finished_)
        return nullptr;
    std::vector<size_t> counts = complete_rows();
    for (size_t ready = std::reduce(counts.begin(), counts.end()); ready < window_rows_ && !unfinished_.empty();
         ready = std::reduce(counts.begin(), counts.end())) {
        for (size_t loaded = ready; loaded < window_rows_ && !unfinished_.empty(); loaded += chunk_rows_) {
            std::ranges::pop_heap(unfinished_, [this](size_t a, size_t b) { return loads_later(a, b); });
            const size_t first = unfinished_.back();
            unfinished_.pop_back();
            load_chunk(first);
        }
        counts = complete_rows();
    }
    isolate_ending_source(counts);
    align_lone_source(counts);
    return take_window(counts);
}

} // namespace parts
