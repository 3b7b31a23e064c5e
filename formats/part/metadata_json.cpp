#include "formats/part/metadata_json.h"

#include "formats/base/error.h"
#include "formats/column/types/type.h"

#include <rapidjson/reader.h>
#include <rapidjson/writer.h>

// Every part has such a file, and RapidJSON reads one in a sixth of nlohmann's time. It also lets any bytes through.
// Its own buffers add to a null pointer, which is undefined, so none is used here.

namespace parts {
namespace {

/// The interface that rapidjson::Reader calls. What is not here is passed over.
// NOLINTBEGIN(readability-identifier-naming)
class JsonEvents : public rapidjson::BaseReaderHandler<> {
public:
    explicit JsonEvents(JsonVisitor& visitor) : visitor_(visitor) {}

    bool Bool(bool value) { return Int64(value ? 1 : 0); }
    bool Int(int value) { return Int64(value); }
    bool Uint(unsigned value) { return Int64(value); }
    bool Uint64(uint64_t value) { return Int64(static_cast<int64_t>(value)); }
    bool Int64(int64_t value) {
        visitor_.number(keys_.back(), value);
        return true;
    }
    bool String(const char* text, size_t size, bool /*is_temporary*/) {
        visitor_.text(keys_.back(), {text, size});
        return true;
    }
    bool Key(const char* text, size_t size, bool /*is_temporary*/) {
        keys_.back().assign(text, size);
        return true;
    }
    bool StartArray() { return enter(); }
    bool EndArray(size_t /*items*/) { return leave(); }
    bool StartObject() {
        enter();
        visitor_.begin_object(keys_.back(), keys_.size() - 1);
        keys_.emplace_back();
        return true;
    }
    bool EndObject(size_t /*members*/) {
        keys_.pop_back();
        visitor_.end_object();
        return leave();
    }

private:
    /// The reader calls itself for each level. A level of a type is an array and an object.
    bool enter() {
        if (++depth_ > 2 * (max_type_depth + 2))
            throw Error::damaged("the JSON nests too deeply");
        return true;
    }
    bool leave() {
        --depth_;
        return true;
    }

    JsonVisitor& visitor_;
    std::vector<std::string> keys_{1};
    size_t depth_ = 0;
};

/// The interface that rapidjson::Writer calls.
struct StringOutput {
    using Ch = char;
    void Put(char byte) { text += byte; }
    void Flush() {}

    std::string text;
};
// NOLINTEND(readability-identifier-naming)

} // namespace

void visit_json(std::string_view document, JsonVisitor& visitor) {
    JsonEvents events(visitor);
    std::string copy(document);
    rapidjson::InsituStringStream in(copy.data());
    const rapidjson::ParseResult result = rapidjson::Reader().Parse<rapidjson::kParseInsituFlag>(in, events);
    // The reader takes a zero byte for the end.
    if (result.IsError() || in.Tell() != document.size())
        throw Error::damaged("the text is not JSON").at(result.IsError() ? result.Offset() : in.Tell());
}

std::string metadata_json_string(std::string_view bytes) {
    StringOutput out;
    rapidjson::Writer<StringOutput>(out).String(bytes.empty() ? "" : bytes.data(), bytes.size());
    return std::move(out.text);
}

} // namespace parts
