#include "lib/inspect/key_guess.h"

#include "formats/base/quoting.h"
#include "formats/column/row_binary.h"
#include "formats/part/column_reader.h"
#include "formats/part/partition_id.h"
#include "lib/expr/expression.h"

#include <algorithm>

namespace parts {
namespace {

constexpr size_t sampled_marks = 4;
constexpr size_t longest_guessed_key = 16;
constexpr size_t most_guesses = 100000;

/// An expression over one column, and its values for some of that column's rows.
struct KeyCandidate {
    std::string sql;
    Column values;
};

/// The column itself, then the functions of it that keys commonly use.
std::vector<KeyCandidate> key_candidates(const std::string& name, const Column& values, const ExprContext& context) {
    const TypePtr bare = bare_type(values.type);
    std::vector<std::string_view> functions;
    if (bare->id >= TypeId::Date && bare->id <= TypeId::DateTime64)
        functions = {"toYYYYMM",       "toDate",        "toYYYYMMDD",   "toYear",          "toMonday",
                     "toStartOfMonth", "toStartOfHour", "toStartOfDay", "toStartOfMinute", "toDateTime"};
    else if (bare->is_integer())
        functions = {"intHash32", "intHash64", "cityHash64"};
    else if (bare->is_string())
        functions = {"cityHash64", "sipHash64", "lower"};

    std::vector<KeyCandidate> candidates{{quote_name_if_needed(name), values}};
    const Scope scope = scope_of({{name, values.type}}, context);
    Block block{.rows = values.size()};
    block.add(name, values);
    for (const std::string_view function : functions) {
        try {
            const ExprPtr call = call_expr(function, {column_expr(name, values.type)}, scope);
            candidates.push_back({std::string(function) + '(' + candidates.front().sql + ')', *evaluate(*call, block)});
        } catch (const Error&) { // NOLINT(bugprone-empty-catch): the function does not take this type
        }
    }
    return candidates;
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
            write_value(candidate.values, mark, element.values.emplace_back());
    }

    std::optional<std::vector<std::string>> find() {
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

bool gives_partition_ids(const std::vector<const KeyCandidate*>& key, std::span<const Part* const> samples) {
    std::vector<Column> values;
    values.reserve(key.size());
    for (const KeyCandidate* element : key)
        values.push_back(element->values);
    for (size_t row = 0; row < 2 * samples.size(); ++row)
        if (partition_id(values, row) != samples[row / 2]->name.partition)
            return false;
    return true;
}

/// Tries every order of the columns, with every candidate for each.
bool extend_partition_key(std::span<std::vector<KeyCandidate>> unused, std::vector<const KeyCandidate*>& key,
                          std::span<const Part* const> samples) {
    if (unused.empty())
        return gives_partition_ids(key, samples);
    for (std::vector<KeyCandidate>& column : unused) {
        std::swap(column, unused.front());
        for (const KeyCandidate& candidate : unused.front()) {
            key.push_back(&candidate);
            if (extend_partition_key(unused.subspan(1), key, samples))
                return true;
            key.pop_back();
        }
        std::swap(column, unused.front());
    }
    return false;
}

} // namespace

std::optional<std::vector<std::string>> guess_primary_key(const Part& part, const ExprContext& context) try {
    constexpr size_t searched_index_bytes = size_t{1} << 16;
    if (!part.has_primary_index())
        return std::vector<std::string>();
    if (part.rows == 0)
        return std::nullopt;
    const size_t marks = std::min(part.mark_count(), sampled_marks);
    const std::string index = part.read_primary_index_bytes();
    PrimaryKeySearch search(index.substr(0, searched_index_bytes), marks, marks == part.mark_count());
    std::vector<KeyCandidate> calls;
    for (size_t i = 0; i < part.columns->size(); ++i) {
        const NameAndType& column = (*part.columns)[i];
        if (column.type->id >= TypeId::Variant || part.columns->refusal(i) != nullptr)
            continue;
        std::vector<KeyCandidate> candidates = key_candidates(column.name, values_at_marks(part, i, marks), context);
        search.add(candidates.front());
        std::move(candidates.begin() + 1, candidates.end(), std::back_inserter(calls));
    }
    for (const KeyCandidate& call : calls)
        search.add(call);
    return search.find();
} catch (const Error&) {
    return std::nullopt;
}

std::vector<NameAndType> partition_columns(const Part& part) {
    std::vector<NameAndType> columns;
    for (const NameAndType& column : *part.columns)
        if (!column.name.starts_with("_block_") && part.find_min_max(column.name))
            columns.push_back(column);
    return columns;
}

std::optional<std::vector<std::string>> guess_partition_key(std::span<const Part* const> samples,
                                                            const ExprContext& context) try {
    constexpr size_t most_columns = 3;
    const std::vector<NameAndType> columns = partition_columns(*samples.front());
    if (columns.size() > most_columns)
        return std::nullopt;
    std::vector<std::vector<KeyCandidate>> candidates;
    for (const NameAndType& column : columns) {
        Column extremes(column.type);
        for (const Part* part : samples) {
            const auto range = part->read_min_max(column);
            if (!range)
                return std::nullopt;
            extremes.append(*range);
        }
        candidates.push_back(key_candidates(column.name, extremes, context));
    }
    std::vector<const KeyCandidate*> key;
    if (!extend_partition_key(candidates, key, samples))
        return std::nullopt;
    std::vector<std::string> elements;
    elements.reserve(key.size());
    for (const KeyCandidate* element : key)
        elements.push_back(element->sql);
    return elements;
} catch (const Error&) {
    return std::nullopt;
}

} // namespace parts
