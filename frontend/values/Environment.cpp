#include "frontend/values/Environment.h"

#include "frontend/syntax/Limits.h"

namespace ingot::frontend {

Object Environment::makeList(std::vector<Object> Items, Span Where) {
  List New{std::move(Items)};
  for (const Object &Item : New.Items) {
    const List *Inner = Item.list();
    New.Weight += 1 + (Inner ? Inner->Weight : 0);
    New.Depth = std::max(New.Depth, 1 + (Inner ? Inner->Depth : 0));
  }
  if (New.Weight > limits::ListItems)
    fail(Where, "a list may hold at most {0} items", limits::ListItems);
  if (New.Depth > limits::ListDepth)
    fail(Where, "lists are nested more than {0} deep", limits::ListDepth);
  spend(std::ssize(New.Items), Where);
  return std::make_shared<const List>(std::move(New));
}

Text Environment::makeText(std::string Characters, Span Where,
                           bool IsTemplate) {
  constexpr int64_t BytesPerStep = 16;
  if (Characters.size() > limits::StringBytes)
    fail(Where, "a string may hold at most {0} bytes", limits::StringBytes);
  spend(1 + std::ssize(Characters) / BytesPerStep, Where);
  return Text{std::make_shared<const std::string>(std::move(Characters)),
              IsTemplate, /*IsJoined=*/false, &Used};
}

} // namespace ingot::frontend
