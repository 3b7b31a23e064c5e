#include "lib/plan/gate/baseline.h"

#include "formats/storage/file.h"
#include "lib/expr/functions/json_document.h"

#include <algorithm>

namespace parts {
namespace {

/// Null for a member that the object lacks.
const JsonValue& member(const JsonValue& object, std::string_view key) {
    static const JsonValue missing;
    const auto found = std::ranges::find(object.items, key, &JsonValue::key);
    return found == object.items.end() ? missing : *found;
}

std::optional<uint64_t> count_in(const JsonValue& value) {
    return value.is_number() ? std::optional<uint64_t>(std::strtoull(value.text.c_str(), nullptr, 10)) : std::nullopt;
}

std::vector<std::string> texts_in(const JsonValue& list) {
    std::vector<std::string> texts;
    std::ranges::transform(list.items, std::back_inserter(texts), &JsonValue::text);
    return texts;
}

BaselineScan read_scan(const JsonValue& scan) {
    Plan plan{.has_data = member(scan, "total_marks").is_number()};
    if (const JsonValue& chosen = member(scan, "chosen"); chosen.kind == JsonValue::Kind::string)
        plan.chosen = chosen.text;
    plan.marks = count_in(member(scan, "marks"));
    plan.marks_read = count_in(member(scan, "marks_read"));
    const JsonValue& uses = member(scan, "uses");
    plan.is_from_metadata = member(uses, "metadata").text == "true";
    plan.uses = {.partition_key = texts_in(member(uses, "partition_key")),
                 .key_columns = texts_in(member(uses, "key_columns")),
                 .projection_key_columns = texts_in(member(uses, "projection_key_columns")),
                 .skip_indexes = texts_in(member(uses, "skip_indexes")),
                 .projection_indexes = texts_in(member(uses, "projection_indexes"))};
    return {member(scan, "table").text, std::move(plan)};
}

BaselineQuery read_query(const JsonValue& query) {
    BaselineQuery read{member(query, "file").text, member(query, "query").text};
    std::ranges::transform(member(query, "scans").items, std::back_inserter(read.scans), read_scan);
    return read;
}

} // namespace

Baseline read_baseline(const std::string& path) {
    constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
    const std::string text = read_file(path);
    const JsonValue document = parse_json_document(std::string_view(text).substr(
                                                       text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0))
                                   .value_or(JsonValue{});
    const JsonValue& queries = member(document, "queries");
    const bool is_list = queries.kind == JsonValue::Kind::array;
    Baseline baseline;
    if (is_list)
        std::ranges::transform(queries.items, std::back_inserter(baseline.queries), read_query);
    else
        baseline.queries.push_back(read_query(document));
    if (std::ranges::any_of(baseline.queries, [](const BaselineQuery& query) { return query.scans.empty(); }))
        throw Error::usage("it does not hold the plans of an earlier run",
                           "save them with explain-projection --format json")
            .in(path);
    for (const std::string& file : texts_in(member(document, "migrations")))
        baseline.migrations.insert(base_name(file));
    return baseline;
}

std::vector<const BaselineQuery*> match_queries(const Baseline& baseline, const std::vector<PlannedQuery>& queries) {
    std::vector<const BaselineQuery*> matches(queries.size());
    std::set<const BaselineQuery*> taken;
    const auto match_by = [&](const std::function<std::string(const std::string&, const std::string&)>& key_of,
                              bool needs_equal_counts) {
        std::map<std::string, std::pair<std::vector<const BaselineQuery*>, std::vector<size_t>>> groups;
        for (const BaselineQuery& earlier : baseline.queries)
            if (!taken.contains(&earlier))
                groups[key_of(base_name(earlier.file), earlier.text)].first.push_back(&earlier);
        for (size_t i = 0; i < queries.size(); ++i)
            if (matches[i] == nullptr)
                groups[key_of(base_name(queries[i].query.file), queries[i].query.text)].second.push_back(i);
        for (const auto& [key, group] : groups) {
            const auto& [earlier, current] = group;
            if (needs_equal_counts && earlier.size() != current.size())
                continue;
            for (size_t i = 0; i < std::min(earlier.size(), current.size()); ++i)
                taken.insert(matches[current[i]] = earlier[i]);
        }
    };
    match_by([](const std::string& file, const std::string& text) { return file + '\n' + query_tokens(text); }, false);
    match_by([](const std::string&, const std::string& text) { return query_tokens(text); }, false);
    match_by([](const std::string& file, const std::string& text) { return file + '\n' + query_shape(text); }, false);
    if (!queries.empty() && !queries.front().query.sample.empty())
        match_by([](const std::string&, const std::string& text) { return query_shape(text); }, false);
    else
        match_by([](const std::string& file, const std::string&) { return file; }, true);
    return matches;
}

} // namespace parts
