#include "formats/part/ttl_info.h"

#include "formats/base/quoting.h"
#include "formats/base/text_scanner.h"
#include "formats/column/streams/unknown_version.h"
#include "formats/part/metadata_json.h"

#include <algorithm>

// Must agree with ClickHouse's MergeTreeDataPartTTLInfos.

namespace parts {
namespace {

constexpr std::string_view ttl_header = "ttl format version: ";

struct TtlList {
    std::string_view key;
    std::vector<TtlRange> TtlInfo::* ranges;
};
constexpr TtlList ttl_rule_lists[] = {{"moves", &TtlInfo::moves},
                                      {"recompression", &TtlInfo::recompression},
                                      {"group_by", &TtlInfo::group_by},
                                      {"rows_where", &TtlInfo::rows_where}};

class TtlParser final : public JsonVisitor {
public:
    void begin_object(std::string_view key, size_t depth) override {
        const auto* list = std::ranges::find(ttl_rule_lists, key, &TtlList::key);
        if (list != std::end(ttl_rule_lists))
            range_ = &(info.*list->ranges).emplace_back();
        else if (key == "columns")
            range_ = &info.columns.emplace_back();
        else if (key == "table")
            range_ = &info.table.emplace();
        else if (depth != 0)
            throw Error::refused("the kind of TTL " + quote(key) + " is not supported");
    }
    void end_object() override { range_ = &ignored_; }
    void number(std::string_view key, int64_t value) override {
        if (key == "min")
            range_->min = value;
        else if (key == "max")
            range_->max = value;
        else if (key == "finished")
            range_->finished = value != 0;
    }
    void text(std::string_view key, std::string value) override {
        if (key == "name" || key == "expression")
            range_->key = std::move(value);
    }

    TtlInfo info;

private:
    TtlRange ignored_;
    TtlRange* range_ = &ignored_;
};

std::string ttl_range_fields(const TtlRange& range) {
    return R"("min":)" + std::to_string(range.min) + R"(,"max":)" + std::to_string(range.max) + R"(,"finished":)" +
           (range.finished ? "1" : "0");
}

void write_ttl_list(std::string_view key, std::string_view label, const std::vector<TtlRange>& ranges,
                    std::string& out) {
    if (ranges.empty())
        return;
    out += metadata_json_string(key) + ":[";
    for (const TtlRange& range : ranges)
        out += '{' + metadata_json_string(label) + ':' + metadata_json_string(range.key) + ',' +
               ttl_range_fields(range) + "},";
    out.back() = ']';
    out += ',';
}

} // namespace

TtlInfo TtlInfo::parse(std::string_view text) {
    TextScanner in(text);
    in.expect(ttl_header);
    if (const uint64_t version = in.number_until('\n'); version != 1)
        throw unknown_version(version, "this file");
    TtlParser parser;
    visit_json(in.rest(), parser);
    return std::move(parser.info);
}

std::string TtlInfo::serialize() const {
    std::string fields;
    write_ttl_list("columns", "name", columns, fields);
    if (table)
        fields += R"("table":{)" + ttl_range_fields(*table) + "},";
    for (const auto& [key, ranges] : ttl_rule_lists)
        write_ttl_list(key, "expression", this->*ranges, fields);
    if (!fields.empty())
        fields.pop_back();
    return std::string(ttl_header).append("1\n{").append(fields).append("}");
}

} // namespace parts
