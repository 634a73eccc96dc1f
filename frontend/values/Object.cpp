#include "frontend/values/Object.h"

using namespace mlir;

namespace ingot::frontend {

std::string Text::asTemplate() const {
  if (IsTemplate)
    return *Characters;
  std::string Escaped;
  for (char C : *Characters)
    Escaped.append(C == '{' || C == '}' ? 2 : 1, C);
  return Escaped;
}

Value Object::tensor() const {
  return is<Value>() ? std::get<Value>(*this) : Value();
}

const List *Object::list() const {
  const auto *Shared = getIf<std::shared_ptr<const List>>();
  return Shared ? Shared->get() : nullptr;
}

const Record *Object::record() const {
  const auto *Shared = getIf<std::shared_ptr<const Record>>();
  return Shared ? Shared->get() : nullptr;
}

const Object *Record::find(StringRef Name) const {
  auto Found = Places.find(Name);
  return Found == Places.end() ? nullptr : &Values.list()->Items[Found->second];
}

bool Object::holdsTensor() const {
  if (record())
    return record()->Values.holdsTensor();
  return list() ? list()->HoldsTensor : is<Value>();
}

double Object::real() const {
  return is<double>() ? std::get<double>(*this)
                      : static_cast<double>(integer());
}

int64_t Object::integer() const {
  return is<bool>() ? static_cast<int64_t>(std::get<bool>(*this))
                    : std::get<int64_t>(*this);
}

} // namespace ingot::frontend
