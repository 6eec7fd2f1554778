"""Chat exports and documents, made in the shapes that Claude, ChatGPT, Word and PDF writers give them."""

import io
import json
import zipfile


def claude_chat(uuid, *texts, name="A chat", at="2026-03-01T10:00:00Z"):
    messages = [
        {
            "uuid": f"{uuid}-{place}",
            "sender": "assistant" if place % 2 else "human",
            "text": text,
            "content": [{"type": "text", "text": text}],
            "created_at": at,
        }
        for place, text in enumerate(texts)
    ]
    return {"uuid": uuid, "name": name, "created_at": at, "chat_messages": messages}


def chatgpt_node(key, parent, role, text, at=None, **fields):
    message = {"id": key, "author": {"role": role}, "content": {"content_type": "text", "parts": [text]}}
    return {"id": key, "parent": parent, "message": message | {"create_time": at} | fields}


def chatgpt_chat(key, *nodes, **fields):
    mapping = {"root": {"id": "root", "parent": None, "message": None}} | {node["id"]: node for node in nodes}
    return {"id": key, "title": "A chat", "create_time": 1_750_000_000.5, "mapping": mapping} | fields


def as_json(*chats):
    return json.dumps(list(chats)).encode()


def as_zip(members):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return packed.getvalue()


def as_docx(body):
    namespace = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    return as_zip({"word/document.xml": f'<w:document xmlns:w="{namespace}"><w:body>{body}</w:body></w:document>'})


def as_pdf(*pages, password=None):
    """A page that is None has a drawing and no text."""
    from pypdf import PdfWriter
    from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

    def entries(**fields):
        return DictionaryObject({NameObject(f"/{name}"): value for name, value in fields.items()})

    writer = PdfWriter()
    font = entries(Type=NameObject("/Font"), Subtype=NameObject("/Type1"), BaseFont=NameObject("/Helvetica"))
    for text in pages:
        page, drawing = writer.add_blank_page(612, 792), DecodedStreamObject()
        drawing.set_data(b"9 9 500 700 re f" if text is None else f"BT /F 9 Tf 20 700 Td ({text}) Tj ET".encode())
        page[NameObject("/Resources")] = entries(Font=entries(F=font))
        page.replace_contents(drawing)
    if password:
        writer.encrypt(password, algorithm="AES-128")
    written = io.BytesIO()
    writer.write(written)
    return written.getvalue()
