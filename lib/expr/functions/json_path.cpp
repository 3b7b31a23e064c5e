#include "formats/base/quoting.h"
#include "lib/expr/functions/families.h"
#include "lib/expr/functions/json_document.h"

#include <algorithm>
#include <cctype>
#include <charconv>

// The functions of SQL/JSON, which take a path such as $.items[0 to 2].name.

namespace parts {
namespace {

/// A member's name, or positions in an array as ranges that leave out their ends.
struct PathStep {
    std::string member;
    std::vector<std::pair<size_t, size_t>> ranges;
};

class JsonPathParser {
public:
    explicit JsonPathParser(std::string_view path) : path_(path) {}

    std::vector<PathStep> parse() {
        std::vector<PathStep> steps;
        expect(take("$"));
        while (!take("") || at_ != path_.size()) {
            if (take(".")) {
                steps.push_back({at_quote() ? unquote(path_, at_) : word()});
                continue;
            }
            expect(take("["));
            steps.push_back(at_quote() ? PathStep{unquote(path_, at_)} : PathStep{.ranges = ranges()});
            expect(take("]"));
        }
        return steps;
    }

private:
    bool take(std::string_view token) {
        at_ = std::min(path_.find_first_not_of(' ', at_), path_.size());
        const bool found = equal_ignoring_case(path_.substr(at_, token.size()), token);
        at_ += found ? token.size() : 0;
        return found;
    }
    [[nodiscard]] bool at_quote() const { return path_.find_first_of("\"'`", at_) == at_; }

    std::string word() {
        const size_t start = at_;
        while (at_ < path_.size() && (std::isalnum(static_cast<unsigned char>(path_[at_])) != 0 || path_[at_] == '_'))
            ++at_;
        expect(at_ != start);
        return std::string(path_.substr(start, at_ - start));
    }
    size_t number() {
        take("");
        uint32_t value = 0;
        const auto [end, problem] = std::from_chars(path_.data() + at_, path_.data() + path_.size(), value);
        expect(problem == std::errc());
        at_ = static_cast<size_t>(end - path_.data());
        return value;
    }
    std::vector<std::pair<size_t, size_t>> ranges() {
        if (take("*"))
            return {{0, SIZE_MAX}};
        std::vector<std::pair<size_t, size_t>> all;
        do {
            const size_t first = number();
            all.emplace_back(first, take("to") ? number() : first + 1);
            expect(all.back().second > first);
        } while (take(","));
        return all;
    }
    void expect(bool condition) const {
        if (!condition)
            throw Error::refused("the JSON path " + quote(path_) + " is not supported");
    }

    std::string_view path_;
    size_t at_ = 0;
};

using JsonMatches = std::vector<const JsonValue*>;

JsonMatches follow_step(const JsonMatches& values, const PathStep& step) {
    JsonMatches found;
    for (const JsonValue* value : values) {
        if (value->kind == JsonValue::Kind::array) {
            for (const auto& [first, end] : step.ranges)
                for (size_t i = first; i < std::min(end, value->items.size()); ++i)
                    found.push_back(&value->items[i]);
        } else if (const auto member = std::ranges::find(value->items, step.member, &JsonValue::key);
                   step.ranges.empty() && member != value->items.end()) {
            found.push_back(&*member);
        }
    }
    return found;
}

Binder path_function(void (*write)(const JsonMatches& matches, Bytes& out)) {
    return [write](const Call& call) {
        call.require(call[0].id == TypeId::String);
        return string_function(
            [write, steps = JsonPathParser(call.text(1)).parse()](const Operands& in, size_t i, Bytes& out) {
                const std::optional<JsonValue> root = parse_json_document(in[0].text(i));
                JsonMatches matches;
                if (root)
                    matches.push_back(&*root);
                for (const PathStep& step : steps)
                    matches = follow_step(matches, step);
                write(matches, out);
            });
    };
}

void write_first_scalar(const JsonMatches& matches, Bytes& out) {
    const auto scalar =
        std::ranges::find_if(matches, [](const JsonValue* value) { return value->kind < JsonValue::Kind::array; });
    if (scalar == matches.end())
        return;
    if ((*scalar)->kind == JsonValue::Kind::string)
        put_bytes(out, (*scalar)->text);
    else
        write_json_value(**scalar, out);
}

void write_all_matches(const JsonMatches& matches, Bytes& out) {
    for (size_t i = 0; i < matches.size(); ++i) {
        put_bytes(out, i == 0 ? "[" : ", ");
        write_json_value(*matches[i], out);
    }
    if (!matches.empty())
        out.push_back(']');
}

} // namespace

Functions json_path_functions() {
    return {
        {"JSON_VALUE", 2, 2, path_function(write_first_scalar)},
        {"JSON_QUERY", 2, 2, path_function(write_all_matches)},
        {"JSON_EXISTS", 2, 2, formula("notEmpty(JSON_QUERY(_1, _2))")},
    };
}

} // namespace parts
