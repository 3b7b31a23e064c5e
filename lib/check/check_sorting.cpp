#include "lib/check/key_values.h"
#include "lib/check/part_checks.h"
#include "lib/rows/row_source.h"

#include <fmt/core.h>

#include <algorithm>

namespace parts {
namespace {

// These compare each row with the next wherever `ties` says that earlier elements of the key were equal, and update
// `ties`. They return whether any pair is out of order.

template <class T>
bool integers_descend(std::span<const T> values, bool descending, std::span<uint8_t> ties) {
    const T* low = values.data() + (descending ? 1 : 0);
    const T* high = values.data() + (descending ? 0 : 1);
    uint8_t* tied = ties.data();
    uint8_t descends = 0;
    for (size_t i = 0, end = ties.size(); i < end; ++i) {
        descends |= tied[i] & static_cast<uint8_t>(low[i] > high[i]);
        tied[i] &= static_cast<uint8_t>(low[i] == high[i]);
    }
    return descends != 0;
}

template <class Signed>
bool words_descend(const KeyColumn& element, std::span<uint8_t> ties) {
    const Column& column = *element.values;
    return column.type->stored_signed()
               ? integers_descend(column.values<Signed>(), element.descending, ties)
               : integers_descend(column.values<std::make_unsigned_t<Signed>>(), element.descending, ties);
}

bool element_descends(const KeyColumn& element, std::span<uint8_t> ties) {
    const Column& column = *element.values;
    const Type& type = *column.type;
    switch (type.layout == Layout::fixed && !type.is_float() && !type.is_string() ? type.width : 0) {
    case 1: return words_descend<int8_t>(element, ties);
    case 2: return words_descend<int16_t>(element, ties);
    case 4: return words_descend<int32_t>(element, ties);
    case 8: return words_descend<int64_t>(element, ties);
    default: break;
    }
    const uint32_t* indexes = type.layout == Layout::dictionary ? column.values<uint32_t>().data() : nullptr;
    const Column& values = indexes != nullptr ? column.children[0] : column;
    const uint64_t* ends = values.type->layout == Layout::bytes ? values.offsets.data() : nullptr;
    const auto text = [&](size_t row) {
        return std::string_view(values.data.data() + ends[row], ends[row + 1] - ends[row]);
    };
    for (size_t i = 0; i < ties.size(); ++i) {
        const size_t row = indexes != nullptr ? indexes[i] : i;
        const size_t next = indexes != nullptr ? indexes[i + 1] : i + 1;
        if (ties[i] == 0 || row == next)
            continue;
        const int order = ends != nullptr ? text(row).compare(text(next)) : compare_rows(values, row, values, next);
        if (element.descending ? order < 0 : order > 0)
            return true;
        ties[i] = order == 0 ? 1 : 0;
    }
    return false;
}

KeyValues key_of_row(const KeyDefinition& key, const Block& block, size_t row) {
    return KeyValues::of(key, take(block, std::array{static_cast<uint32_t>(row)}));
}

/// Whether a server changes what the key reads as it merges rows, and leaves their order and the index as they were.
bool merges_change_key(const DefinedPart& subject) {
    return subject.part.projection.empty() && merges_change(subject.table, subject.table.sorting_key.columns);
}

class OrderCheck final : public RowCheck {
public:
    explicit OrderCheck(const DefinedPart& subject)
        : RowCheck(FindingKind::unsorted_rows, subject.table.sorting_key.columns), subject_(subject),
          key_(subject.table.sorting_key) {}

    void add(const RowBatch& batch) override {
        const KeyValues keys = KeyValues::of(key_, batch.block);
        const size_t last = batch.block.rows - 1;
        if (batch.first_row != 0)
            verify_pair(previous_, 0, keys, 0, batch.first_row);
        ties_.assign(last, 1);
        if (std::ranges::any_of(keys.key(key_.descending),
                                [&](auto element) { return element_descends(element, ties_); }))
            for (size_t row = 0; row < last; ++row)
                verify_pair(keys, row, keys, row + 1, batch.first_row + row + 1);
        previous_.columns.clear();
        for (const ColumnPtr& column : keys.columns)
            previous_.columns.push_back(std::make_shared<const Column>(slice(*column, last, last + 1)));
    }

private:
    void verify_pair(const KeyValues& before, size_t row_before, const KeyValues& after, size_t row,
                     uint64_t part_row) const {
        bool is_doubted = false;
        for (size_t i = 0; i < key_.size(); ++i) {
            is_doubted = is_doubted || subject_.check_context.doubts(*key_.expressions[i]);
            const int order = compare_rows(*before.columns[i], row_before, *after.columns[i], row);
            if (order == 0)
                continue;
            if ((order > 0) == (i < key_.descending.size() && key_.descending[i]))
                return;
            if (is_doubted)
                throw zone_doubt("the sorting key");
            const ExprContext& context = subject_.table.context;
            throw key_disagreement(subject_.part, "",
                                   fmt::format("the rows are not sorted by the key: row {} has {}, after {}", part_row,
                                               after.text(row, context), before.text(row_before, context)));
        }
    }

    DefinedPart subject_;
    const KeyDefinition& key_;
    KeyValues previous_;
    std::vector<uint8_t> ties_;
};

class PrimaryIndexCheck final : public RowCheck {
public:
    explicit PrimaryIndexCheck(const DefinedPart& subject)
        : RowCheck(FindingKind::wrong_primary_index, subject.table.primary_key.columns), subject_(subject) {
        for (Column& element : subject.part.read_primary_index(subject.table.primary_key.types()))
            index_.columns.push_back(std::make_shared<const Column>(std::move(element)));
    }

    void add(const RowBatch& batch) override {
        const Part& part = subject_.part;
        if (batch.first_row == part.granule_starts[batch.granule])
            verify_entry(batch.granule, batch.block, 0);
        if (batch.first_row + batch.block.rows == part.rows && part.has_final_mark)
            verify_entry(part.granule_count(), batch.block, batch.block.rows - 1);
    }

    void finish() override {
        if (is_doubted_)
            throw zone_doubt("the primary index");
    }

private:
    void verify_entry(size_t mark, const Block& block, size_t row) {
        const TableDefinition& table = subject_.table;
        const KeyValues keys = key_of_row(table.primary_key, block, row);
        for (size_t i = 0; i < keys.columns.size(); ++i) {
            if (compare_rows(*index_.columns[i], mark, *keys.columns[i], 0) == 0)
                continue;
            if (!subject_.check_context.doubts(*table.primary_key.expressions[i]))
                throw key_disagreement(subject_.part, subject_.part.primary_index_file(),
                                       fmt::format("the primary index has {} at mark {}, where the row has {}",
                                                   index_.text(mark, table.context), mark,
                                                   keys.text(0, table.context)));
            is_doubted_ = true;
        }
    }

    DefinedPart subject_;
    KeyValues index_;
    bool is_doubted_ = false;
};

} // namespace

Error key_disagreement(const Part& part, std::string_view file, std::string cause) {
    return Error::damaged(std::move(cause), "first make sure that the definition and the time zone are the server's")
        .in(part.path_of(file));
}

void add_sorting_checks(const DefinedPart& subject, RowChecks& checks) {
    const TableDefinition& table = subject.table;
    if (table.primary_key.empty() && subject.part.has_primary_index())
        subject.log.not_checked("the primary index, since the definition has no key");
    const size_t first = checks.size();
    if (!table.sorting_key.empty())
        checks.push_back(std::make_unique<OrderCheck>(subject));
    if (!table.primary_key.empty())
        subject.log.attempt(FindingKind::wrong_primary_index,
                            [&] { checks.push_back(std::make_unique<PrimaryIndexCheck>(subject)); });
    for (size_t i = first; i < checks.size() && merges_change_key(subject); ++i)
        checks[i]->kind = FindingKind::changed_key;
}

} // namespace parts
