#include "lib/index/statistics/column_summary.h"

#include "formats/base/quoting.h"
#include "formats/column/aggregate/values.h"
#include "lib/index/kinds/filter_bits.h"
#include "lib/index/statistics/field.h"

#include <algorithm>
#include <cmath>
#include <fmt/core.h>

namespace parts {
namespace {

enum BasicField : uint8_t { basic_bounds = 1, basic_text_bytes = 2, basic_nulls = 4 };

uint64_t count_nulls(const Column& column) {
    if (column.type->layout == Layout::nullable)
        return column.data.size() - std::ranges::count(column.data, 0);
    if (!is_nullable(*column.type))
        return 0;
    const Bytes& is_null = column.children[0].data;
    return std::ranges::count_if(column.values<uint32_t>(), [&](uint32_t key) { return is_null[key] != 0; });
}

/// As ClickHouse counts them: a String has eight bytes for each row's offset.
uint64_t count_text_bytes(const Column& column, const Type& value_type, uint64_t nulls) {
    if (value_type.id == TypeId::FixedString)
        return (column.size() - nulls) * value_type.width;
    const bool has_keys = column.type->layout == Layout::dictionary;
    const Column& values = has_keys ? column.children[0] : column;
    const Column& texts = values.type->layout == Layout::nullable ? values.children[0] : values;
    uint64_t bytes = has_keys ? 0 : texts.data.size();
    if (has_keys)
        for (const uint32_t key : column.values<uint32_t>())
            bytes += texts.offsets[key + 1] - texts.offsets[key];
    return bytes + sizeof(uint64_t) * column.size();
}

void add_present_values(const Column& column, Extremes& extremes) {
    if (column.type->layout != Layout::nullable)
        return extremes.add(column, 0, column.size());
    Buffer<uint32_t> rows(column.size());
    size_t count = 0;
    for (uint32_t row = 0; row < rows.size(); ++row) {
        rows[count] = row;
        count += column.data[row] == 0 ? 1 : 0;
    }
    extremes.add(take(column.children[0], {rows.data(), count}), 0, count);
}

/// The values that a digest takes: neither NULL nor NaN.
Column digestible_numbers(const Column& column) {
    const Column plain = without_low_cardinality(column);
    const bool has_nulls = plain.type->layout == Layout::nullable;
    const Buffer<double> numbers = load_numbers<double>(has_nulls ? plain.children[0] : plain);
    Column kept(simple_type(TypeId::Float64));
    for (size_t row = 0; row < numbers.size(); ++row)
        if ((!has_nulls || plain.data[row] == 0) && !std::isnan(numbers[row]))
            put(kept.data, numbers[row]);
    return kept;
}

Buffer<uint32_t> all_in_one_group(size_t rows) {
    Buffer<uint32_t> groups;
    groups.append_zeros(rows);
    return groups;
}

} // namespace

StatisticSet statistics_named(const std::vector<std::string>& names) {
    StatisticSet kinds;
    for (const std::string& name : names) {
        const auto is_it = [&](std::string_view known) { return equal_ignoring_case(known, name); };
        kinds.set(std::ranges::find_if(statistic_names, is_it) - statistic_names.begin());
    }
    return kinds;
}

SummaryShape::SummaryShape(TypePtr column_type, StatisticSet wanted)
    : type(std::move(column_type)), value_type(bare_type(type)) {
    const bool is_numeric = has_numeric_bounds(*value_type);
    const auto add_sketch = [&](Statistic kind, bool applies, const AggregateSignature& signature) {
        if (!wanted.has(kind) || !applies)
            return;
        if (const auto function = unless_refused([&] { return AggregateFunction::resolve_call(signature); })) {
            kinds.add(kind);
            sketches.push_back({kind, *function});
        }
    };
    const bool is_countable = is_numeric || value_type->is_string();
    add_sketch(Statistic::tdigest, is_numeric && value_type->id != TypeId::IPv4,
               {"quantileTDigest", {}, {simple_type(TypeId::Float64)}});
    add_sketch(Statistic::uniq, is_countable, {"uniq", {}, {without_low_cardinality(type)}});
    add_sketch(Statistic::uniq_v2, is_countable, {"uniqCombined64", {"12"}, {without_low_cardinality(type)}});
    if (wanted.has(Statistic::minmax) && is_numeric)
        kinds.add(Statistic::minmax);
    if (wanted.has(Statistic::basic) && (is_countable || is_nullable(*type)))
        kinds.add(Statistic::basic);
}

ColumnSummary::ColumnSummary(const SummaryShape& shape) : shape_(&shape), extremes_(shape.value_type) {
    for (const SummaryShape::Sketch& sketch : shape.sketches)
        states_.emplace_back(sketch.function->state_type());
}

ColumnSummary::ColumnSummary(const SummaryShape& shape, const Column& column) : ColumnSummary(shape) {
    rows_ = column.size();
    nulls_ = count_nulls(column);
    if (shape.value_type->is_string())
        text_bytes_ = count_text_bytes(column, *shape.value_type, nulls_);
    const bool is_numeric = has_numeric_bounds(*shape.value_type);
    if (!is_numeric && shape.sketches.empty())
        return;
    const bool has_keys = column.type->layout == Layout::dictionary;
    const Column keys = has_keys ? used_keys(column, 0, rows_) : Column();
    const Column& values = has_keys ? keys : column;
    if (is_numeric)
        add_present_values(values, extremes_);
    for (size_t i = 0; i < shape.sketches.size(); ++i) {
        const auto states = shape.sketches[i].function->create_states();
        const bool is_digest = shape.sketches[i].kind == Statistic::tdigest;
        const Column numbers = is_digest ? digestible_numbers(column) : Column();
        const Column& input = is_digest ? numbers : values;
        states->resize(1);
        states->add(std::array{&input}, all_in_one_group(input.size()));
        states->write(states_[i]);
    }
}

void ColumnSummary::absorb(const ColumnSummary& later) {
    rows_ += later.rows_;
    nulls_ += later.nulls_;
    text_bytes_ += later.text_bytes_;
    extremes_.add(later.bounds(), 0, later.bounds().size());
    for (size_t i = 0; i < shape_->sketches.size(); ++i) {
        if (merged_.size() == i)
            merged_.emplace_back(shape_->sketches[i].function->create_states())->resize(1);
        merged_[i]->merge(later.states_[i], all_in_one_group(later.states_[i].size()));
    }
}

size_t ColumnSummary::sketch_position(Statistic kind) const {
    return std::ranges::find(shape_->sketches, kind, &SummaryShape::Sketch::kind) - shape_->sketches.begin();
}

uint8_t ColumnSummary::basic_fields() const {
    return (has_numeric_bounds(*shape_->value_type) ? basic_bounds : 0) |
           (shape_->value_type->is_string() ? basic_text_bytes : 0) | (is_nullable(*shape_->type) ? basic_nulls : 0);
}

void ColumnSummary::write_payload(Statistic kind, Bytes& out) {
    if (kind == Statistic::minmax) {
        put(out, rows_);
        put_string(out, (shape_->type->id == TypeId::Nullable ? shape_->type->inner() : shape_->type)->name);
        write_bound_fields(bounds(), out);
    } else if (kind == Statistic::basic) {
        const uint8_t fields = basic_fields();
        put(out, rows_);
        put(out, fields);
        if ((fields & basic_bounds) != 0)
            write_bound_fields(bounds(), out);
        if ((fields & basic_text_bytes) != 0)
            put(out, text_bytes_);
        if ((fields & basic_nulls) != 0)
            put(out, nulls_);
    } else {
        if (kind != Statistic::tdigest)
            put<uint8_t>(out, is_nullable(*shape_->type) ? 1 : 0);
        merged_[sketch_position(kind)]->write_canonical(0, out);
    }
}

void ColumnSummary::read_payload(Statistic kind, ByteReader& in) {
    const auto require = [](bool is_known) {
        if (!is_known)
            throw Error::refused("the statistics have fields that are not known");
    };
    const auto read_bounds = [&] {
        const Column stored = read_bound_fields(in, shape_->value_type);
        extremes_.add(stored, 0, stored.size());
    };
    if (kind == Statistic::minmax) {
        in.read<uint64_t>(); // The rows and the type, once more.
        in.read_string();
        read_bounds();
    } else if (kind == Statistic::basic) {
        in.read<uint64_t>();
        const auto fields = in.read<uint8_t>();
        require(fields == basic_fields());
        if ((fields & basic_bounds) != 0)
            read_bounds();
        text_bytes_ = (fields & basic_text_bytes) != 0 ? in.read<uint64_t>() : 0;
        nulls_ = (fields & basic_nulls) != 0 ? in.read<uint64_t>() : 0;
    } else {
        require(kind == Statistic::tdigest || (in.read<uint8_t>() != 0) == is_nullable(*shape_->type));
        const size_t position = sketch_position(kind);
        Column& state = states_[position];
        in.record(state.data, [&] { shape_->sketches[position].function->skip_state(in); });
        state.offsets.push_back(state.data.size());
    }
    require(in.at_end());
}

void ColumnSummary::write(Bytes& out) {
    put(out, statistics_version);
    put<uint64_t>(out, shape_->kinds.to_ullong());
    put_string(out, shape_->type->name);
    put(out, rows_);
    for (size_t bit = 0; bit < statistic_names.size(); ++bit) {
        if (!shape_->kinds[bit])
            continue;
        Bytes payload;
        write_payload(static_cast<Statistic>(bit), payload);
        put<uint64_t>(out, payload.size());
        put_bytes(out, view(payload));
    }
}

StatisticSet read_statistics_kinds(ByteReader& in) {
    if (const auto version = in.read<uint16_t>(); version != statistics_version)
        throw Error::refused(fmt::format("version {} of statistics is not known", version));
    return in.read<uint64_t>();
}

std::optional<ColumnSummary> ColumnSummary::read(const SummaryShape& shape, ByteReader& in) {
    const StatisticSet stored = read_statistics_kinds(in);
    if (in.read_string() != shape.type->name || (shape.kinds & ~stored).any())
        return std::nullopt;
    ColumnSummary summary(shape);
    summary.rows_ = in.read<uint64_t>();
    for (size_t bit = 0; bit < stored.size(); ++bit) {
        Bytes payload;
        if (stored[bit])
            in.read_into(payload, in.read<uint64_t>());
        ByteReader fields(view(payload));
        if (shape.kinds[bit])
            summary.read_payload(static_cast<Statistic>(bit), fields);
    }
    return summary;
}

} // namespace parts
