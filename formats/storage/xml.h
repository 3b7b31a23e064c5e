#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

namespace parts {

struct XmlElement {
    std::string name;
    std::string text; ///< Its own, without the white space around it.
    std::map<std::string, std::string, std::less<>> attributes;
    std::vector<XmlElement> children;

    /// The first child of that name; null if there is none.
    [[nodiscard]] const XmlElement* find(std::string_view child) const;
    /// The same, or an element with nothing in it.
    [[nodiscard]] const XmlElement& operator[](std::string_view child) const;
};

/// The root element. `take` sees each element as it ends, and keeps it out of the tree by returning true.
/// Throws a damaged Error that gives the line, and none of the text.
XmlElement parse_xml(std::string_view xml, const std::function<bool(XmlElement&)>& take = {});

} // namespace parts
