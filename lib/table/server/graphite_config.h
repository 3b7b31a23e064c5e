#pragma once

#include "formats/storage/xml.h"
#include "lib/schema/graphite_rules.h"

#include <memory>

namespace parts {

/// The sections of a server's configuration that hold rollup rules, by name. A fault in one becomes its obstacle.
std::map<std::string, std::shared_ptr<const GraphiteRules>> graphite_sections(const XmlElement& root);

} // namespace parts
