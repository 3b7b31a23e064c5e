#include "lib/plan/workload/query_log.h"

#include "formats/base/quoting.h"
#include "formats/storage/file.h"
#include "lib/expr/functions/json_document.h"
#include "lib/expr/value_text.h"
#include "lib/query/setting_classes.h"
#include "lib/rows/source/part_rows.h"
#include "lib/sql/lexer.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <unordered_map>

namespace parts {
namespace {

enum LogField : uint8_t { query_field, type_field, database_field, settings_field };
constexpr std::array<std::string_view, 4> log_field_names = {"query", "type", "current_database", "Settings"};
/// Settings are a Map as text, in SQL or in JSON.
using LogRow = std::array<std::string, log_field_names.size()>;

std::vector<Setting> plan_settings_in(std::string_view map) {
    std::vector<std::string> texts;
    Lexer lexer(map);
    for (Token token = lexer.next(); token.kind != TokenKind::end; token = lexer.next())
        if (size_t start = 0; token.kind == TokenKind::string || token.kind == TokenKind::quoted_name)
            texts.push_back(unquote(token.text, start));
    std::vector<Setting> settings;
    for (size_t i = 0; i + 1 < texts.size(); i += 2)
        if (!is_harmless_setting(texts[i]))
            settings.push_back({texts[i], texts[i + 1]});
    return settings;
}

class ShapeCounter {
public:
    void add(LogRow row, size_t line) {
        const std::string& type = row[type_field];
        const bool starts = type == "QueryStart" || type == "1";
        if (!starts && !type.empty() && type != "QueryFinish" && type != "2")
            return;
        std::vector<Setting> settings = plan_settings_in(row[settings_field]);
        std::string shape = row[database_field] + '\n' + query_shape(row[query_field]);
        for (const Setting& setting : settings)
            shape += '\n' + setting.name + '=' + setting.value;
        const auto [entry, is_new] = places_.try_emplace(std::move(shape), shapes_.size());
        if (is_new)
            shapes_.push_back({{.text = std::move(row[query_field]),
                                .line = line,
                                .count = 0,
                                .database = std::move(row[database_field]),
                                .session = std::move(settings)}});
        ++(starts ? shapes_[entry->second].starts : shapes_[entry->second].query.count);
    }

    void skip(size_t line, const char* reason) {
        if (workload_.skipped.empty())
            workload_.skipped.push_back({line, 0, reason});
        ++workload_.skipped.front().count;
    }

    /// QueryStart rows count only in a log that has no others.
    Workload finish(const std::string& file) && {
        const bool has_finishes =
            std::ranges::any_of(shapes_, [](const Shape& shape) { return shape.query.count != 0; });
        for (Shape& shape : shapes_)
            if (shape.query.count = has_finishes ? shape.query.count : shape.starts; shape.query.count != 0)
                workload_.add(std::move(shape.query));
        std::ranges::stable_sort(workload_.queries, std::greater(), &WorkloadQuery::count);
        workload_.file = file;
        return std::move(workload_);
    }

private:
    struct Shape {
        WorkloadQuery query;
        uint64_t starts = 0;
    };

    std::vector<Shape> shapes_;
    std::unordered_map<std::string, size_t> places_;
    Workload workload_{.is_lenient = true, .is_log = true};
};

size_t field_named(std::string_view name) {
    return static_cast<size_t>(std::ranges::find(log_field_names, name) - log_field_names.begin());
}

Error lacks_query_column() {
    return Error::usage("the log has no column named query",
                        "export system.query_log as JSONEachRow, TSVWithNames or CSVWithNames");
}

void read_json_log(std::string_view text, ShapeCounter& shapes) {
    for (size_t line = 1; !text.empty(); ++line) {
        const std::string_view written = text.substr(0, text.find('\n'));
        text.remove_prefix(std::min(written.size() + 1, text.size()));
        if (written.find_first_not_of(" \t\r") == std::string_view::npos)
            continue;
        LogRow row;
        const JsonValue object = parse_json_document(written).value_or(JsonValue{});
        for (const JsonValue& member : object.items) {
            const size_t field = field_named(member.key);
            if (field == row.size())
                continue;
            row[field] = member.text;
            for (const JsonValue& setting : member.items)
                row[field] += quote(setting.key) + ':' + quote(setting.text) + ',';
        }
        if (row[query_field].empty())
            shapes.skip(line, "it is no JSON object with a query");
        else
            shapes.add(std::move(row), line);
    }
}

/// The fields of TabSeparated or CSV text, a row at a time.
class DelimitedRows {
public:
    DelimitedRows(std::string_view text, bool is_csv) : text_(text), is_csv_(is_csv) {}

    [[nodiscard]] bool at_end() const { return next_ >= text_.size(); }
    [[nodiscard]] size_t line() const { return line_; }

    std::vector<std::string> read() {
        std::vector<std::string> fields(1);
        for (bool quoted = false; !at_end();) {
            const char c = text_[next_++];
            line_ += c == '\n' ? 1 : 0;
            if (is_csv_ && c == '"' && !(quoted && text_.substr(next_).starts_with('"')))
                quoted = !quoted;
            else if (is_csv_ ? c == '"' : c == '\\' && !at_end())
                fields.back() += unescaped(text_[next_++]);
            else if (c == '\n' && !quoted)
                break;
            else if (c == (is_csv_ ? ',' : '\t') && !quoted)
                fields.emplace_back();
            else if (c != '\r' || quoted)
                fields.back() += c;
        }
        return fields;
    }

private:
    static char unescaped(char letter) {
        constexpr std::string_view letters = "ntrbf0";
        constexpr std::string_view bytes("\n\t\r\b\f\0", letters.size());
        const size_t place = letters.find(letter);
        return place == std::string_view::npos ? letter : bytes[place];
    }

    std::string_view text_;
    bool is_csv_;
    size_t next_ = 0, line_ = 1;
};

void read_delimited_log(std::string_view text, ShapeCounter& shapes) {
    const std::string_view first_line = text.substr(0, text.find('\n'));
    DelimitedRows rows(text, first_line.find_first_of("\",") != std::string_view::npos);
    const std::vector<std::string> header = rows.read();
    if (std::ranges::count(header, log_field_names[query_field]) == 0)
        throw lacks_query_column();
    while (!rows.at_end()) {
        const size_t line = rows.line();
        std::vector<std::string> fields = rows.read();
        LogRow row;
        for (size_t i = 0; fields.size() == header.size() && i < header.size(); ++i)
            if (const size_t field = field_named(header[i]); field < row.size())
                row[field] = std::move(fields[i]);
        if (!row[query_field].empty())
            shapes.add(std::move(row), line);
        else if (fields.size() > 1 || !fields.front().empty())
            shapes.skip(line, "it has no query, or not as many fields as the header");
    }
}

/// A row's number stands for its line.
void read_log_table(const TableSnapshot& table, ShapeCounter& shapes) {
    constexpr size_t batch_rows = 1024;
    size_t line = 0;
    for (const Part& part : table.load(table.selected_places())) {
        std::vector<std::string> names(log_field_names.begin(), log_field_names.end());
        std::erase_if(names, [&](const std::string& name) { return !part.columns->find(name); });
        if (std::ranges::count(names, log_field_names[query_field]) == 0)
            throw lacks_query_column();
        for (PartRows rows(part, nullptr, names, DeletedRows::drop); rows.rows_left() != 0;) {
            const Block block = rows.read(batch_rows);
            for (size_t i = 0; i < block.rows; ++i) {
                LogRow row;
                for (size_t column = 0; column < names.size(); ++column)
                    row[field_named(names[column])] = format_value(*block.columns[column], i);
                shapes.add(std::move(row), ++line);
            }
        }
        part.drop_cache();
    }
}

} // namespace

Workload read_query_log(const std::string& path, const OpenOptions& options) try {
    ShapeCounter shapes;
    if (std::error_code unreachable; std::filesystem::is_directory(path, unreachable)) {
        OpenOptions of_log = options;
        of_log.schema_file.clear();
        read_log_table(open_table({path}, of_log), shapes);
        return std::move(shapes).finish(path);
    }
    const std::string whole = read_file(path);
    std::string_view text = whole;
    if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF"))
        throw Error::usage("the log is saved as UTF-16", "save it as UTF-8");
    text.remove_prefix(text.starts_with("\xEF\xBB\xBF") ? 3 : 0);
    if (const size_t first = text.find_first_not_of(" \t\r\n"); first != std::string_view::npos && text[first] == '{')
        read_json_log(text, shapes);
    else
        read_delimited_log(text, shapes);
    return std::move(shapes).finish(path);
} catch (const Error& error) {
    throw error.in(path);
}

} // namespace parts
