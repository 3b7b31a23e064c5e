#include "lib/inspect/key_guess.h"

#include "formats/base/quoting.h"
#include "formats/column/encodings/row_binary.h"
#include "formats/part/column_reader.h"
#include "formats/part/partition_id.h"
#include "lib/schema/definition.h"

#include <algorithm>

namespace parts {
namespace {

constexpr size_t sampled_marks = 4;
constexpr size_t longest_guessed_key = 16;
constexpr size_t most_guesses = 100000;

/// Hashes of two columns are tried among no more than these.
constexpr size_t most_paired_columns = 24;
constexpr size_t sampled_partition_rows = 16;

constexpr std::string_view time_functions[] = {"toYYYYMM",
                                               "toDate",
                                               "toYYYYMMDD",
                                               "toYear",
                                               "toMonday",
                                               "toStartOfMonth",
                                               "toStartOfHour",
                                               "toStartOfDay",
                                               "toStartOfMinute",
                                               "toDateTime",
                                               "toStartOfWeek",
                                               "toStartOfYear",
                                               "toStartOfQuarter",
                                               "toStartOfFiveMinutes",
                                               "toStartOfTenMinutes",
                                               "toStartOfFifteenMinutes"};
constexpr std::string_view hash_functions[] = {
    "intHash32",      "intHash64",      "cityHash64", "sipHash64",      "xxHash32",
    "xxHash64",       "xxh3",           "halfMD5",    "murmurHash2_32", "murmurHash2_64",
    "murmurHash3_32", "murmurHash3_64", "sipHash128", "CRC32",          "farmFingerprint64"};

/// An expression, and its values for some rows.
struct KeyCandidate {
    std::string sql;
    ColumnPtr values;
};
using KeyCandidates = std::vector<KeyCandidate>;

/// Adds `sql`, which is `formula` with _1 and _2 for the arguments, unless its functions do not take their types.
void try_formula(const std::string& formula, std::string sql, std::initializer_list<ColumnPtr> arguments,
                 const ExprContext& context, KeyCandidates& candidates) try {
    Block block{.rows = (*arguments.begin())->size()};
    std::vector<NameAndType> columns;
    for (const ColumnPtr& argument : arguments) {
        columns.push_back({'_' + std::to_string(columns.size() + 1), argument->type});
        block.add(columns.back().name, argument);
    }
    candidates.push_back({std::move(sql), evaluate(*bind_expression(formula, scope_of(columns, context)), block)});
} catch (const Error& error) {
    if (error.kind != ErrorKind::usage && error.kind != ErrorKind::refused)
        throw;
}

/// The functions of a column that keys commonly use.
KeyCandidates functions_of(const KeyCandidate& column, const ExprContext& context) {
    const TypePtr bare = bare_type(column.values->type);
    std::vector<std::string_view> functions;
    if (bare->id >= TypeId::Date && bare->id <= TypeId::DateTime64)
        functions.assign(std::begin(time_functions), std::end(time_functions));
    if (bare->is_string())
        functions.emplace_back("lower");
    functions.insert(functions.end(), std::begin(hash_functions), std::end(hash_functions));
    KeyCandidates calls;
    for (const std::string_view function : functions)
        try_formula(std::string(function) + "(_1)", std::string(function) + '(' + column.sql + ')', {column.values},
                    context, calls);
    return calls;
}

KeyCandidates hashes_of_pairs(std::span<const KeyCandidate> columns, const ExprContext& context) {
    columns = columns.first(std::min(columns.size(), most_paired_columns));
    KeyCandidates calls;
    for (const std::string function : {"cityHash64", "sipHash64"})
        for (const KeyCandidate& first : columns)
            for (const KeyCandidate& second : columns)
                if (&first != &second)
                    try_formula(function + "(_1, _2)", function + '(' + first.sql + ", " + second.sql + ')',
                                {first.values, second.values}, context, calls);
    return calls;
}

/// `value % n` and `intDiv(value, n)`, for the divisors that people choose.
KeyCandidates buckets_of(const KeyCandidate& value, const ExprContext& context) {
    KeyCandidates calls;
    const auto try_remainder = [&](uint64_t divisor) {
        const std::string tail = " % " + std::to_string(divisor);
        try_formula("_1" + tail, value.sql + tail, {value.values}, context, calls);
    };
    if (!bare_type(value.values->type)->is_integer())
        return calls;
    for (uint64_t divisor = 2; divisor <= 64; ++divisor)
        try_remainder(divisor);
    for (const uint64_t divisor : {100, 128, 200, 256, 512, 1000, 1024})
        try_remainder(divisor);
    for (uint64_t divisor = 10; divisor <= 1'000'000'000; divisor *= 10)
        try_formula("intDiv(_1, " + std::to_string(divisor) + ')',
                    "intDiv(" + value.sql + ", " + std::to_string(divisor) + ')', {value.values}, context, calls);
    return calls;
}

/// A column's values in the rows that the first marks stand for.
Column values_at_marks(const Part& part, size_t column, size_t marks) {
    const auto reader = ColumnReader::open(part, column);
    Column granule((*part.columns)[column].type);
    Column values(granule.type);
    for (size_t mark = 0; mark < marks; ++mark) {
        if (mark == part.granule_count()) {
            values.append(granule, granule.size() - 1, granule.size());
            break;
        }
        granule.clear();
        reader->read(part.granule_rows(mark), granule);
        if (granule.size() == 0)
            throw Error::damaged("a granule has no rows");
        values.append(granule, 0, 1);
    }
    return values;
}

/// Looks for a sequence of candidates whose values, mark after mark, spell the start of the index.
class PrimaryKeySearch {
public:
    PrimaryKeySearch(std::string index, size_t marks, bool is_whole_index)
        : index_(std::move(index)), marks_(marks), is_whole_index_(is_whole_index) {}

    void add(const KeyCandidate& candidate) {
        Element& element = elements_.emplace_back(Element{candidate.sql});
        for (size_t mark = 0; mark < marks_; ++mark)
            write_value(*candidate.values, mark, element.values.emplace_back());
    }

    std::optional<std::vector<std::string>> find() {
        chosen_.clear();
        guesses_ = 0;
        if (!extend(0))
            return std::nullopt;
        std::vector<std::string> key;
        key.reserve(chosen_.size());
        for (const Element* element : chosen_)
            key.push_back(element->sql);
        return key;
    }

private:
    struct Element {
        std::string sql;
        std::vector<Bytes> values;
    };

    [[nodiscard]] bool spells_index() const {
        std::string spelled;
        for (size_t mark = 0; mark < marks_; ++mark)
            for (const Element* element : chosen_)
                spelled += view(element->values[mark]);
        return is_whole_index_ ? index_ == spelled : index_.starts_with(spelled);
    }

    bool extend(size_t offset) {
        if (!chosen_.empty() && spells_index())
            return true;
        for (const Element& element : elements_) {
            const std::string_view first = view(element.values.front());
            if (!std::string_view(index_).substr(offset).starts_with(first) ||
                std::ranges::count(chosen_, &element) != 0)
                continue;
            // Every value of a key is somewhere in the index, which rules out most columns that merely start with 0.
            if (std::ranges::any_of(element.values,
                                    [&](const Bytes& v) { return index_.find(view(v)) == std::string::npos; }))
                continue;
            if (chosen_.size() == longest_guessed_key || ++guesses_ > most_guesses)
                return false;
            chosen_.push_back(&element);
            if (extend(offset + first.size()))
                return true;
            chosen_.pop_back();
        }
        return false;
    }

    std::string index_;
    size_t marks_;
    bool is_whole_index_;
    std::vector<Element> elements_;
    std::vector<const Element*> chosen_;
    size_t guesses_ = 0;
};

/// Some rows of each sample, which all have that sample's partition.
Column partition_sample(const NameAndType& column, std::span<const Part* const> samples) {
    Column values(column.type);
    for (const Part* part : samples) {
        Column own = part->read_min_max(column).value_or(Column(column.type));
        if (const auto stored = part->columns->find(column.name);
            stored && (*part->columns)[*stored].type->name == column.type->name)
            ColumnReader::open(*part, *stored)->read(std::min<uint64_t>(part->rows, sampled_partition_rows), own);
        if (own.size() == 0)
            throw Error::damaged("the part lacks a column of the partition key").in(part->directory);
        for (size_t i = 0; i < sampled_partition_rows; ++i)
            values.append(own, i % own.size(), i % own.size() + 1);
    }
    return values;
}

bool is_constant_in_each_sample(const KeyCandidate& candidate) {
    for (size_t row = 0; row < candidate.values->size(); ++row)
        if (compare_rows(*candidate.values, row, *candidate.values, row - row % sampled_partition_rows) != 0)
            return false;
    return true;
}

/// The plainest first.
KeyCandidates partition_candidates(const KeyCandidate& column, const ExprContext& context) {
    KeyCandidates candidates = functions_of(column, context);
    candidates.insert(candidates.begin(), column);
    for (size_t i = 0, plain = candidates.size(); i < plain; ++i)
        std::ranges::move(buckets_of(KeyCandidate(candidates[i]), context), std::back_inserter(candidates));
    std::erase_if(candidates, std::not_fn(is_constant_in_each_sample));
    return candidates;
}

/// Tries every order of the columns, with every candidate for each.
class PartitionKeySearch {
public:
    explicit PartitionKeySearch(std::span<const Part* const> samples) : samples_(samples) {}

    bool extend(std::span<KeyCandidates> unused) {
        if (unused.empty())
            return gives_partition_ids();
        for (KeyCandidates& column : unused) {
            std::swap(column, unused.front());
            for (const KeyCandidate& candidate : unused.front()) {
                key.push_back(&candidate);
                if (++guesses_ <= most_guesses && extend(unused.subspan(1)))
                    return true;
                key.pop_back();
            }
            std::swap(column, unused.front());
        }
        return false;
    }

    std::vector<const KeyCandidate*> key;

private:
    [[nodiscard]] bool gives_partition_ids() const {
        for (size_t i = 0; i < samples_.size(); ++i) {
            std::vector<Column> value;
            for (const KeyCandidate* element : key)
                value.push_back(slice(*element->values, i * sampled_partition_rows, i * sampled_partition_rows + 1));
            if (partition_id(value) != samples_[i]->name.partition)
                return false;
        }
        return true;
    }

    std::span<const Part* const> samples_;
    size_t guesses_ = 0;
};

/// A part that is damaged, or of an unknown form, gives no guess. One that is unavailable is an Error.
template <class Guess>
std::optional<std::vector<std::string>> unless_illegible(Guess guess) try {
    return guess();
} catch (const Error& error) {
    if (error.kind != ErrorKind::damaged && error.kind != ErrorKind::refused)
        throw;
    return std::nullopt;
}

std::optional<std::vector<std::string>> search_primary_key(const Part& part, const ExprContext& context) {
    constexpr size_t searched_index_bytes = size_t{1} << 16;
    const size_t marks = std::min(part.mark_count(), sampled_marks);
    PrimaryKeySearch search(part.read_primary_index_bytes().substr(0, searched_index_bytes), marks,
                            marks == part.mark_count());
    const auto find_with = [&](const KeyCandidates& more) {
        for (const KeyCandidate& candidate : more)
            search.add(candidate);
        return search.find();
    };
    KeyCandidates columns;
    for (size_t i = 0; i < part.columns->size(); ++i)
        if (const NameAndType& column = (*part.columns)[i];
            column.type->id < TypeId::Variant && part.columns->refusal(i) == nullptr)
            columns.push_back(
                {quote_name_if_needed(column.name), std::make_shared<const Column>(values_at_marks(part, i, marks))});
    if (auto key = find_with(columns))
        return key;
    KeyCandidates calls;
    for (const KeyCandidate& column : columns)
        std::ranges::move(functions_of(column, context), std::back_inserter(calls));
    auto key = find_with(calls);
    return key ? key : find_with(hashes_of_pairs(columns, context));
}

std::optional<std::vector<std::string>> search_partition_key(std::span<const Part* const> samples,
                                                             const ExprContext& context) {
    constexpr size_t most_columns = 3;
    const std::vector<NameAndType> columns = partition_columns(*samples.front());
    if (columns.size() > most_columns)
        return std::nullopt;
    std::vector<KeyCandidates> candidates;
    candidates.reserve(columns.size());
    for (const NameAndType& column : columns)
        candidates.push_back(partition_candidates(
            {quote_name_if_needed(column.name), std::make_shared<const Column>(partition_sample(column, samples))},
            context));
    PartitionKeySearch search(samples);
    if (!search.extend(candidates))
        return std::nullopt;
    std::vector<std::string> elements;
    elements.reserve(search.key.size());
    for (const KeyCandidate* element : search.key)
        elements.push_back(element->sql);
    return elements;
}

} // namespace

std::optional<std::vector<std::string>> guess_primary_key(const Part& part, const ExprContext& context) {
    if (!part.has_primary_index())
        return std::vector<std::string>();
    return part.rows == 0 ? std::nullopt : unless_illegible([&] { return search_primary_key(part, context); });
}

std::vector<NameAndType> partition_columns(const Part& part) {
    std::vector<NameAndType> columns;
    for (const NameAndType& column : *part.columns)
        if (!hidden_column_type(column.name) && part.find_min_max(column.name))
            columns.push_back(column);
    return columns;
}

std::optional<std::vector<std::string>> guess_partition_key(std::span<const Part* const> samples,
                                                            const ExprContext& context) {
    return unless_illegible([&] { return search_partition_key(samples, context); });
}

} // namespace parts
