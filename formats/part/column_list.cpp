#include "formats/part/column_list.h"

#include "formats/base/quoting.h"
#include "formats/base/text_scanner.h"
#include "formats/column/streams/unknown_version.h"

// Must agree with ClickHouse's NamesAndTypesList and ColumnsSubstreams.

namespace parts {
namespace {

constexpr std::string_view columns_header = "columns format version: ";
constexpr std::string_view substreams_header = "columns substreams version: ";

uint64_t scan_column_count(TextScanner& in, std::string_view header) {
    in.expect(header);
    if (const uint64_t version = in.number_until('\n'); version != 1)
        throw unknown_version(version, "this file");
    const uint64_t count = in.number_until(' ');
    in.expect("columns:\n");
    return count;
}

std::string column_count_lines(std::string_view header, size_t count) {
    return std::string(header) + "1\n" + std::to_string(count) + " columns:\n";
}

TypePtr unreadable_type(std::string_view text) {
    Type type = *simple_type(TypeId::Nothing);
    type.name = text;
    return std::make_shared<const Type>(std::move(type));
}

} // namespace

ColumnList::ColumnList(std::vector<NameAndType> columns) : columns_(std::move(columns)) {
    positions_.reserve(columns_.size());
    for (size_t i = 0; i < columns_.size(); ++i)
        if (!positions_.emplace(columns_[i].name, i).second)
            throw Error::damaged("column " + quote(columns_[i].name, '`') + " is listed twice");
}

ColumnList ColumnList::parse(std::string_view text) {
    TextScanner in(text);
    const uint64_t count = scan_column_count(in, columns_header);
    if (count == 0)
        throw in.damaged("no column is listed");
    std::vector<NameAndType> columns;
    std::unordered_map<size_t, Error> refusals;
    std::unordered_map<std::string_view, TypePtr> known_types;
    while (columns.size() < count) {
        std::string name = in.backquoted();
        in.expect(" ");
        const std::string_view spelling = in.until('\n');
        TypePtr type = known_types[spelling];
        try {
            if (!type)
                type = known_types[spelling] = parse_type(spelling);
        } catch (Error& error) {
            error.cause = "column " + quote(name, '`') + ": " + error.cause;
            if (error.kind != ErrorKind::refused)
                throw in.damaged(error.cause);
            refusals.emplace(columns.size(), std::move(error));
            type = unreadable_type(spelling);
        }
        columns.push_back({std::move(name), std::move(type)});
    }
    in.expect_end();
    ColumnList list(std::move(columns));
    list.refusals_ = std::move(refusals);
    return list;
}

void ColumnList::make_types_last() {
    for (NameAndType& column : columns_)
        column.type = lasting_type(std::move(column.type));
}

std::string ColumnList::serialize() const {
    std::string text = column_count_lines(columns_header, size());
    for (const NameAndType& column : columns_)
        text += quote(column.name, '`') + ' ' + column.type->name + '\n';
    return text;
}

std::optional<size_t> ColumnList::find(const std::string& name) const {
    const auto found = positions_.find(name);
    return found == positions_.end() ? std::nullopt : std::optional(found->second);
}

const Error* ColumnList::refusal(size_t position) const {
    const auto found = refusals_.find(position);
    return found == refusals_.end() ? nullptr : &found->second;
}

Substreams Substreams::parse(std::string_view text) {
    TextScanner in(text);
    const uint64_t count = scan_column_count(in, substreams_header);
    Substreams all;
    while (all.size() < count) {
        const uint64_t stream_count = in.number_until(' ');
        in.expect("substreams for column ");
        std::string name = in.backquoted();
        in.expect(":\n");
        std::vector<std::string> streams;
        while (streams.size() < stream_count) {
            in.expect("\t");
            streams.emplace_back(in.until('\n'));
        }
        all.add(std::move(name), std::move(streams));
    }
    in.expect_end();
    return all;
}

std::string Substreams::serialize() const {
    std::string text = column_count_lines(substreams_header, size());
    for (const OfColumn& column : columns_) {
        text += std::to_string(column.streams.size()) + " substreams for column " + quote(column.name, '`') + ":\n";
        for (const std::string& stream : column.streams)
            text += '\t' + stream + '\n';
    }
    return text;
}

void Substreams::add(std::string column, std::vector<std::string> streams) {
    const size_t first = std::exchange(total_streams_, total_streams_ + streams.size());
    columns_.push_back({std::move(column), std::move(streams), first});
}

} // namespace parts
