#include "runtime/io/store/Xml.h"

#include <expat.h>

#include <memory>

namespace ingot::runtime {
namespace {

struct Walk {
  const XmlVisitor &Visit;
  std::string Path = {};
  std::string Text = {};
};

} // namespace

static void enter(void *State, const char *Name, const char **) {
  auto &Self = *static_cast<Walk *>(State);
  Self.Path.append("/").append(Name);
  Self.Text.clear();
}

static void leave(void *State, const char *) {
  auto &Self = *static_cast<Walk *>(State);
  Self.Visit(Self.Path, Self.Text);
  Self.Path.erase(Self.Path.rfind('/'));
  Self.Text.clear();
}

static void addText(void *State, const char *Text, int Size) {
  static_cast<Walk *>(State)->Text.append(Text, Size);
}

bool visitXml(std::string_view Document, const XmlVisitor &Visit) {
  std::unique_ptr<XML_ParserStruct, void (*)(XML_Parser)> Parser(
      XML_ParserCreate(nullptr), XML_ParserFree);
  if (!Parser)
    throw std::bad_alloc();
  Walk State{Visit};
  XML_SetUserData(Parser.get(), &State);
  XML_SetElementHandler(Parser.get(), enter, leave);
  XML_SetCharacterDataHandler(Parser.get(), addText);
  return XML_Parse(Parser.get(), std::to_address(Document.begin()),
                   static_cast<int>(Document.size()),
                   /*isFinal=*/1) == XML_STATUS_OK;
}

} // namespace ingot::runtime
