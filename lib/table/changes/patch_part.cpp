#include "lib/table/changes/patch_part.h"

#include "formats/base/byte_reader.h"
#include "formats/base/workers.h"
#include "formats/part/column_reader.h"
#include "lib/expr/cast.h"
#include "lib/table/changes/pending_changes.h"

#include <algorithm>
#include <numeric>
#include <tuple>

namespace parts {
namespace {

constexpr const char* targets_file = "source_parts.dat";
constexpr const char* target_column = "_part";
constexpr const char* version_column = "_part_data_version";
constexpr size_t rows_matched_at_once = 65536;

bool is_row_address(std::string_view column) {
    return column == target_column || column == version_column || column == part_offset_column ||
           column == block_number_column || column == block_offset_column;
}

void require_uint64(const Part& part, const Column& values, std::string_view column) {
    if (values.type->id != TypeId::UInt64)
        throw Error::damaged(std::string(column) + " is not of type UInt64").in(part.path_of("columns.txt"));
}

/// _block_number or _block_offset of a data part: stored, or else counted from `first` in steps of `step`.
class BlockAddresses {
public:
    BlockAddresses(const Part& part, std::string_view column, uint64_t first, uint64_t step)
        : values_(hidden_column_type(column)), next_(first), step_(step) {
        if (const std::optional<size_t> position = stored_position(part, std::string(column))) {
            require_uint64(part, Column((*part.columns)[*position].type), column);
            reader_ = ColumnReader::open(part, *position);
        }
    }

    std::span<const uint64_t> read(size_t rows) {
        values_.clear();
        if (reader_)
            reader_->read(rows, values_);
        else
            std::ranges::generate(values_.extend<uint64_t>(rows), [&] { return std::exchange(next_, next_ + step_); });
        return values_.values<uint64_t>();
    }

private:
    std::unique_ptr<ColumnReader> reader_;
    Column values_;
    uint64_t next_;
    uint64_t step_;
};

} // namespace

void RecentPatches::keep(const std::string& partition, std::shared_ptr<const void> value) {
    const std::scoped_lock lock(mutex_);
    if (const auto known = std::ranges::find(partitions_, partition, [](const auto& kept) { return kept.first; });
        known != partitions_.end())
        partitions_.splice(partitions_.begin(), partitions_, known);
    else
        partitions_.emplace_front().first = partition;
    partitions_.front().second.insert(std::move(value));
    if (partitions_.size() > thread_count())
        partitions_.pop_back();
}

/// What has been read of a patch.
class PatchPart::Rows {
public:
    explicit Rows(const Part& patch) : part_(patch) {}

    const std::vector<Match>& matches(const Part& part);
    const Column& values(const std::string& column);

private:
    std::span<const uint64_t> numbers(const std::string& column);
    const std::map<PartName, std::vector<uint32_t>>& rows_by_target();
    void match_by_block(const Part& part, const std::vector<uint32_t>& rows, std::vector<Match>& found);

    const Part& part_;
    std::map<std::string, Column> columns_;
    std::map<PartName, std::vector<uint32_t>> rows_by_target_;
    std::map<PartName, std::vector<Match>> matches_;
};

PatchPart::PatchPart(const PartPlace& place, uint64_t index_granularity, std::shared_ptr<RecentPatches> recent)
    : part_(load_part(place, index_granularity)), recent_(std::move(recent)) {
    if (part_.rows > UINT32_MAX)
        throw Error::refused("a patch part of more than 4,294,967,295 rows is not supported").in(place.directory);
    try {
        if (part_.rows != 0)
            read_targets();
    } catch (const Error& error) {
        throw error.in(part_.path_of(targets_file));
    }
}

void PatchPart::read_targets() {
    const std::string bytes = part_.read(targets_file);
    ByteReader reader(bytes);
    if (const auto format = reader.read<uint8_t>(); format != 0)
        throw Error::refused("patch parts of format " + std::to_string(format) + " are not supported",
                             "run ALTER TABLE ... APPLY PATCHES on a server first");
    for (auto left = reader.read<uint64_t>(); left != 0; --left) {
        const std::optional<PartName> name = PartName::parse(reader.read_string());
        if (!name)
            throw Error::damaged("a patched part has no valid name");
        reader.skip(sizeof(uint64_t)); // The first version.
        targets_.push_back({*name, reader.read<uint64_t>()});
    }
    std::ranges::sort(targets_, {}, &Target::name);
}

std::vector<std::string> PatchPart::updated_columns() const {
    std::vector<std::string> names;
    for (const NameAndType& column : *part_.columns)
        if (!is_row_address(column.name))
            names.push_back(column.name);
    return names;
}

bool PatchPart::is_pending_on(const PartName& part) const {
    // A patch also lists the parts of the other partitions that its statement changed.
    const auto start_of = [](const Target& target) { return std::tie(target.name.partition, target.name.min_block); };
    const auto is_behind = [&](const Target& target) {
        return part.covers(target.name) && std::cmp_greater(target.last_version, part.data_version());
    };
    return std::any_of(std::ranges::lower_bound(targets_, std::tie(part.partition, part.min_block), {}, start_of),
                       std::ranges::upper_bound(targets_, std::tie(part.partition, part.max_block), {}, start_of),
                       is_behind);
}

std::pair<std::vector<PatchPart::Match>, Column> PatchPart::changes(const Part& part, const std::string& column) const {
    const std::scoped_lock lock(mutex_);
    const std::shared_ptr<Rows> rows =
        recent_->get(part.name.partition, rows_, [&] { return std::make_shared<Rows>(part_); });
    const std::vector<Match>& matches = rows->matches(part);
    std::vector<uint32_t> patch_rows(matches.size());
    std::ranges::transform(matches, patch_rows.begin(), &Match::patch_row);
    return {matches, take(rows->values(column), patch_rows)};
}

const Column& PatchPart::Rows::values(const std::string& column) {
    if (const auto known = columns_.find(column); known != columns_.end())
        return known->second;
    const std::optional<size_t> position = part_.columns->find(column);
    if (!position)
        throw Error::damaged("the patch part lacks the column " + column).in(part_.path_of("columns.txt"));
    Column read((*part_.columns)[*position].type);
    const std::unique_ptr<ColumnReader> reader = ColumnReader::open(part_, *position);
    reader->read(part_.rows, read);
    reader->verify_end();
    part_.drop_cache();
    return columns_[column] = std::move(read);
}

std::span<const uint64_t> PatchPart::Rows::numbers(const std::string& column) {
    const Column& read = values(column);
    require_uint64(part_, read, column);
    return read.values<uint64_t>();
}

const std::map<PartName, std::vector<uint32_t>>& PatchPart::Rows::rows_by_target() {
    if (!rows_by_target_.empty())
        return rows_by_target_;
    const Column& names = values(target_column);
    if (names.type->name != "LowCardinality(String)")
        throw Error::damaged("_part is not of type LowCardinality(String)").in(part_.path_of("columns.txt"));
    std::map<PartName, std::vector<uint32_t>> grouped;
    std::vector<std::vector<uint32_t>*> group_of_key(names.children[0].size());
    uint32_t row = 0;
    for (const uint32_t key : names.values<uint32_t>()) {
        if (group_of_key[key] == nullptr) {
            const std::optional<PartName> name = PartName::parse(names.children[0].bytes_at(key));
            if (!name)
                throw Error::damaged("a row of the patch names no part").in(part_.directory);
            group_of_key[key] = &grouped[*name];
        }
        group_of_key[key]->push_back(row++);
    }
    return rows_by_target_ = std::move(grouped);
}

const std::vector<PatchPart::Match>& PatchPart::Rows::matches(const Part& part) {
    if (const auto known = matches_.find(part.name); known != matches_.end())
        return known->second;
    const std::span<const uint64_t> versions = numbers(version_column);
    const std::span<const uint64_t> offsets = numbers(std::string(part_offset_column));
    std::vector<Match> found;
    std::vector<uint32_t> moved;
    const auto& targets = rows_by_target();
    for (auto target = targets.lower_bound({.partition = part.name.partition, .min_block = part.name.min_block});
         target != targets.end() && target->first.min_block <= part.name.max_block; ++target) {
        if (!part.name.covers(target->first))
            continue;
        const bool is_same_part = target->first == part.name;
        for (const uint32_t row : target->second) {
            if (std::cmp_less_equal(versions[row], part.name.data_version()))
                continue;
            if (!is_same_part)
                moved.push_back(row);
            else if (offsets[row] < part.rows)
                found.push_back({offsets[row], versions[row], row});
            else
                throw Error::damaged("the patch names a row past the end of " + part.name.to_string())
                    .in(part_.directory);
        }
    }
    if (!moved.empty())
        match_by_block(part, moved, found);
    return matches_[part.name] = std::move(found);
}

void PatchPart::Rows::match_by_block(const Part& part, const std::vector<uint32_t>& rows, std::vector<Match>& found) {
    using Address = std::pair<uint64_t, uint64_t>;
    const std::span<const uint64_t> versions = numbers(version_column);
    const std::span<const uint64_t> block_numbers = numbers(std::string(block_number_column));
    const std::span<const uint64_t> block_offsets = numbers(std::string(block_offset_column));
    const auto address_of = [&](uint32_t row) { return Address(block_numbers[row], block_offsets[row]); };
    std::vector<uint32_t> sorted = rows;
    std::ranges::sort(sorted, {}, address_of);

    BlockAddresses part_numbers(part, block_number_column, static_cast<uint64_t>(part.name.min_block), 0);
    BlockAddresses part_offsets(part, block_offset_column, 0, 1);
    for (uint64_t first = 0; first < part.rows; first += rows_matched_at_once) {
        const size_t count = std::min<uint64_t>(rows_matched_at_once, part.rows - first);
        const std::span<const uint64_t> number = part_numbers.read(count);
        const std::span<const uint64_t> offset = part_offsets.read(count);
        for (size_t i = 0; i < count; ++i)
            for (const uint32_t row : std::ranges::equal_range(sorted, Address(number[i], offset[i]), {}, address_of))
                found.push_back({first + i, versions[row], row});
    }
}

std::shared_ptr<const PatchedValues> PatchedRows::resolve(const Part& part, const TypePtr& type) const {
    const std::scoped_lock lock(mutex_);
    return sources_.front().patch->recent().get(part.name.partition, resolved_, [&] {
        return std::make_shared<const PatchedValues>(newest_values(part, type));
    });
}

PatchedValues PatchedRows::newest_values(const Part& part, const TypePtr& type) const {
    Column candidates(type);
    std::vector<PatchPart::Match> all; // Here `patch_row` is a row of `candidates`.
    for (const auto& [patch, column] : sources_) {
        const auto [matches, values] = patch->changes(part, column);
        for (const PatchPart::Match& match : matches)
            all.push_back({match.row, match.version, static_cast<uint32_t>(all.size())});
        if (values.type->name == type->name)
            candidates.append(values);
        else
            candidates.append(cast_column(values, type, context_));
    }
    std::ranges::sort(all, {}, [](const PatchPart::Match& match) { return std::pair(match.row, match.version); });
    std::vector<uint32_t> newest;
    std::vector<uint64_t> rows;
    for (size_t i = 0; i < all.size(); ++i) {
        if (i + 1 < all.size() && all[i + 1].row == all[i].row)
            continue;
        rows.push_back(all[i].row);
        newest.push_back(all[i].patch_row);
    }
    return {std::move(rows), take(candidates, newest)};
}

ColumnPtr PatchedValues::apply(uint64_t first_row, ColumnPtr batch) const {
    const size_t begin = std::ranges::lower_bound(rows, first_row) - rows.begin();
    const size_t end = std::ranges::lower_bound(rows, first_row + batch->size()) - rows.begin();
    if (begin == end)
        return batch;
    std::vector<uint32_t> places(end - begin);
    for (size_t i = begin; i < end; ++i)
        places[i - begin] = static_cast<uint32_t>(rows[i] - first_row);
    return std::make_shared<const Column>(with_rows_replaced(*batch, places, slice(values, begin, end)));
}

Column with_rows_replaced(const Column& column, std::span<const uint32_t> rows, const Column& values) {
    const size_t count = column.size();
    Column both = slice(column, 0, count);
    both.append(values);
    std::vector<uint32_t> order(count);
    std::iota(order.begin(), order.end(), 0);
    for (size_t i = 0; i < rows.size(); ++i)
        order[rows[i]] = static_cast<uint32_t>(count + i);
    return take(both, order);
}

} // namespace parts
