#include "formats/storage/xml.h"

#include "formats/base/error.h"

#include <expat.h>

#include <algorithm>
#include <memory>

namespace parts {
namespace {

constexpr size_t max_xml_depth = 100;

class XmlTreeBuilder {
public:
    explicit XmlTreeBuilder(const std::function<bool(XmlElement&)>& take) : take_(take) {
        XML_SetUserData(parser_.get(), this);
        XML_SetElementHandler(parser_.get(), call<&XmlTreeBuilder::start>, call<&XmlTreeBuilder::end>);
        XML_SetCharacterDataHandler(parser_.get(), call<&XmlTreeBuilder::characters>);
    }

    XmlElement parse(std::string_view xml) {
        const XML_Status status = XML_Parse(parser_.get(), xml.data(), static_cast<int>(xml.size()), 1);
        if (failure_)
            std::rethrow_exception(failure_);
        if (status != XML_STATUS_OK)
            throw Error::damaged("the XML does not parse at line " +
                                     std::to_string(XML_GetCurrentLineNumber(parser_.get())) + ": " +
                                     XML_ErrorString(XML_GetErrorCode(parser_.get())),
                                 "give a sound copy of the file");
        return open_.front().children.empty() ? XmlElement() : std::move(open_.front().children.front());
    }

private:
    /// No exception may pass through the parser's C code.
    template <auto method, class... Arguments>
    static void call(void* self, Arguments... arguments) {
        auto& builder = *static_cast<XmlTreeBuilder*>(self);
        try {
            if (!builder.failure_)
                (builder.*method)(arguments...);
        } catch (...) {
            builder.failure_ = std::current_exception();
            XML_StopParser(builder.parser_.get(), XML_FALSE);
        }
    }

    void start(const char* name, const char** attributes) {
        if (open_.size() > max_xml_depth)
            throw Error::refused("the XML nests deeper than " + std::to_string(max_xml_depth) + " levels",
                                 "check that it is the right file");
        open_.push_back({.name = name});
        for (; *attributes != nullptr; attributes += 2)
            open_.back().attributes.emplace(attributes[0], attributes[1]);
    }

    void characters(const char* text, int length) { open_.back().text.append(text, length); }

    void end(const char* /*name*/) {
        constexpr std::string_view white_space = " \t\r\n";
        XmlElement element = std::move(open_.back());
        open_.pop_back();
        element.text.erase(element.text.find_last_not_of(white_space) + 1);
        element.text.erase(0, element.text.find_first_not_of(white_space));
        if (!take_ || !take_(element))
            open_.back().children.push_back(std::move(element));
    }

    const std::function<bool(XmlElement&)>& take_;
    std::unique_ptr<XML_ParserStruct, void (*)(XML_Parser)> parser_{XML_ParserCreate(nullptr), XML_ParserFree};
    std::vector<XmlElement> open_{1};
    std::exception_ptr failure_;
};

} // namespace

const XmlElement* XmlElement::find(std::string_view child) const {
    const auto found = std::ranges::find(children, child, &XmlElement::name);
    return found == children.end() ? nullptr : &*found;
}

const XmlElement& XmlElement::operator[](std::string_view child) const {
    static const XmlElement nothing;
    const XmlElement* found = find(child);
    return found != nullptr ? *found : nothing;
}

XmlElement parse_xml(std::string_view xml, const std::function<bool(XmlElement&)>& take) {
    return XmlTreeBuilder(take).parse(xml);
}

} // namespace parts
