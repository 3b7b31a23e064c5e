#include "lib/plan/workload/query_log.h"

#include "formats/base/quoting.h"
#include "formats/storage/archive/text_stream.h"
#include "formats/storage/file.h"
#include "lib/expr/functions/json_document.h"
#include "lib/expr/value_text.h"
#include "lib/query/setting_classes.h"
#include "lib/rows/source/part_rows.h"
#include "lib/sql/lexer.h"

#include <algorithm>
#include <array>
#include <random>
#include <unordered_map>
#include <utility>

namespace parts {
namespace {

enum LogField : uint8_t { query_field, type_field, database_field, settings_field, time_field };
constexpr std::array<std::string_view, 5> log_field_names = {"query", "type", "current_database", "Settings",
                                                             "event_time"};
constexpr size_t sampled_queries = 10;
constexpr size_t max_log_row_bytes = 64 << 20;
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

bool may_read_clock(std::string_view query) {
    const std::string text = to_lower_ascii(query);
    constexpr std::string_view words[] = {"now", "today", "yesterday", "curdate", "current_", "timestamp", "localtime"};
    return std::ranges::any_of(words, [&](std::string_view word) { return text.find(word) != std::string::npos; });
}

/// A count of queries, and a few of them, for which each has had the same chance.
struct Reservoir {
    uint64_t count = 0;
    std::vector<SampledQuery> kept;

    void add(LogRow& row, std::mt19937_64& random) {
        const uint64_t slot = ++count <= sampled_queries ? kept.size() : random() % count;
        if (slot >= sampled_queries)
            return;
        kept.resize(std::max<size_t>(kept.size(), slot + 1));
        const bool needs_time = may_read_clock(row[query_field]);
        kept[slot] = {std::move(row[query_field]), needs_time ? std::move(row[time_field]) : ""};
    }

    /// Equal queries are planned once.
    [[nodiscard]] std::vector<SampledQuery> distinct() const {
        std::vector<SampledQuery> sample;
        for (const SampledQuery& one : kept) {
            const auto is_equal = [&](const SampledQuery& other) {
                return other.text == one.text && other.event_time == one.event_time;
            };
            if (std::ranges::none_of(sample, is_equal))
                sample.push_back(
                    {one.text, one.event_time,
                     static_cast<double>(std::ranges::count_if(kept, is_equal)) / static_cast<double>(kept.size())});
        }
        return sample;
    }
};

class ShapeCounter {
public:
    explicit ShapeCounter(std::string file) : file_(std::move(file)) {}

    void add(LogRow row, size_t line) {
        const std::string& type = row[type_field];
        const bool starts = type == "QueryStart" || type == "1";
        if (starts ? has_finishes_ : !type.empty() && type != "QueryFinish" && type != "2")
            return;
        // QueryStart rows count only in a log that has no others.
        if (!starts && !std::exchange(has_finishes_, true)) {
            shapes_.clear();
            places_.clear();
        }
        std::vector<Setting> settings = plan_settings_in(row[settings_field]);
        std::string shape = row[database_field] + '\n' + query_shape(row[query_field]);
        for (const Setting& setting : settings)
            shape += '\n' + setting.name + '=' + setting.value;
        const auto [entry, is_new] = places_.try_emplace(std::move(shape), shapes_.size());
        if (is_new)
            shapes_.push_back({{.file = file_,
                                .line = line,
                                .database = std::move(row[database_field]),
                                .session = std::move(settings)}});
        shapes_[entry->second].queries.add(row, random_);
    }

    void skip(size_t line, const char* reason) {
        if (workload_.skipped.empty())
            workload_.skipped.push_back({file_, line, 0, reason});
        ++workload_.skipped.front().count;
    }

    Workload finish() && {
        for (auto& [query, queries] : shapes_) {
            query.count = queries.count;
            query.sample = queries.distinct();
            query.text = query.sample.front().text;
            workload_.add(std::move(query));
        }
        std::ranges::stable_sort(workload_.queries, std::greater(), &WorkloadQuery::count);
        return std::move(workload_);
    }

private:
    struct Shape {
        WorkloadQuery query;
        Reservoir queries;
    };

    std::string file_;
    std::vector<Shape> shapes_;
    std::unordered_map<std::string, size_t> places_;
    bool has_finishes_ = false;
    std::mt19937_64 random_; // NOLINT(cert-msc32-c, cert-msc51-cpp): the same log is to give the same sample.
    Workload workload_{.is_lenient = true, .is_log = true};
};

size_t field_named(std::string_view name) {
    return static_cast<size_t>(std::ranges::find(log_field_names, name) - log_field_names.begin());
}

Error lacks_query_column() {
    return Error::usage(
        "the log has no column named query",
        "export system.query_log as JSONEachRow, TSVWithNames or CSVWithNames, and say which with --query-log-format");
}

/// Appends the next line to `text`, without its end.
void append_line(ByteReader& in, std::string& text) {
    for (bool more = true; more && !in.at_end();) {
        const std::string_view piece = in.buffered().substr(0, in.buffered().find('\n'));
        more = piece.size() == in.buffered().size();
        if (text.append(piece).size() > max_log_row_bytes)
            throw Error::refused("a row of the log is longer than 64 MiB", "check that it is the right file");
        in.advance(piece.size() + (more ? 0 : 1));
    }
}

void read_json_log(ByteReader& in, ShapeCounter& shapes) {
    std::string written;
    for (size_t line = 1; !in.at_end(); ++line) {
        written.clear();
        append_line(in, written);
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
            shapes.skip(line, "it is no JSON object with a query; --query-log-format names another format");
        else
            shapes.add(std::move(row), line);
    }
}

/// The fields of TabSeparated or CSV text, a row at a time.
class DelimitedRows {
public:
    DelimitedRows(ByteReader& in, bool is_csv) : in_(in), is_csv_(is_csv) {}

    [[nodiscard]] size_t line() const { return line_; }

    std::vector<std::string> read() {
        const std::string text = read_row();
        std::vector<std::string> fields(1);
        bool quoted = false;
        for (size_t next = 0; next < text.size();) {
            const char c = text[next++];
            if (is_csv_ && c == '"' && !(quoted && text[next] == '"'))
                quoted = !quoted;
            else if (is_csv_ ? c == '"' : c == '\\' && next < text.size())
                fields.back() += unescaped(text[next++]);
            else if (c == (is_csv_ ? ',' : '\t') && !quoted)
                fields.emplace_back();
            else if (c != '\r' || quoted)
                fields.back() += c;
        }
        return fields;
    }

private:
    /// In CSV, a row goes on over the line ends that stand between quotes.
    std::string read_row() {
        std::string text;
        for (bool is_open = false;; text += '\n') {
            const size_t start = text.size();
            append_line(in_, text);
            ++line_;
            is_open ^= is_csv_ && std::ranges::count(std::string_view(text).substr(start), '"') % 2 != 0;
            if (!is_open || in_.at_end())
                return text;
        }
    }

    static char unescaped(char letter) {
        constexpr std::string_view letters = "ntrbf0";
        constexpr std::string_view bytes("\n\t\r\b\f\0", letters.size());
        const size_t place = letters.find(letter);
        return place == std::string_view::npos ? letter : bytes[place];
    }

    ByteReader& in_;
    bool is_csv_;
    size_t line_ = 1;
};

void read_delimited_log(ByteReader& in, bool is_csv, ShapeCounter& shapes) {
    DelimitedRows rows(in, is_csv);
    const std::vector<std::string> header = rows.read();
    if (std::ranges::count(header, log_field_names[query_field]) == 0)
        throw lacks_query_column();
    while (!in.at_end()) {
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
                    row[field_named(names[column])] =
                        format_value(*block.columns[column], i, TextStyle::plain, table.context);
                shapes.add(std::move(row), ++line);
            }
        }
        part.drop_cache();
    }
}

std::string format_by_name(const std::string& path) {
    const std::string name = to_lower_ascii(base_name(path)) + '.';
    if (name.find(".csv.") != std::string::npos)
        return "CSVWithNames";
    return name.find(".tsv.") != std::string::npos ? "TSVWithNames" : "JSONEachRow";
}

void skip_byte_order_mark(ByteReader& in) {
    constexpr std::string_view utf8_mark = "\xEF\xBB\xBF";
    const std::string_view start = in.at_end() ? "" : in.buffered();
    if (start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF"))
        throw Error::usage("the log is saved as UTF-16", "save it as UTF-8");
    if (start.starts_with(utf8_mark))
        in.advance(utf8_mark.size());
}

} // namespace

Workload read_query_log(const std::string& path, const std::string& format, const OpenOptions& options) try {
    ShapeCounter shapes(path);
    if (is_directory(path)) {
        OpenOptions of_log = options;
        of_log.schema_file.clear();
        read_log_table(open_table({path}, of_log), shapes);
        return std::move(shapes).finish();
    }
    TextStream in(path == "-" ? "/dev/stdin" : path);
    skip_byte_order_mark(in);
    const std::string named = format.empty() ? format_by_name(path) : format;
    if (named == "JSONEachRow")
        read_json_log(in, shapes);
    else
        read_delimited_log(in, named == "CSVWithNames", shapes);
    return std::move(shapes).finish();
} catch (const Error& error) {
    throw error.in(path);
}

} // namespace parts
