"""An API with the routes, sign-in and CORS of FastAPI's full-stack template. It knows nothing of agents."""

import hashlib
import os
from secrets import compare_digest
from typing import Annotated

from database import query
from fastapi import APIRouter, Depends, FastAPI, HTTPException
from fastapi.middleware.cors import CORSMiddleware
from fastapi.security import OAuth2PasswordBearer, OAuth2PasswordRequestForm
from itsdangerous import BadData, URLSafeTimedSerializer
from pydantic import BaseModel, Field

FRONT_ENDS = os.environ["FRONT_ENDS"].split()
TOKEN_SECONDS = 8 * 24 * 3600

tokens = URLSafeTimedSerializer("an example's key is no secret")
bearer = OAuth2PasswordBearer(tokenUrl="/api/v1/login/access-token")
router = APIRouter()


class Token(BaseModel):
    access_token: str
    token_type: str = "bearer"


class ItemCreate(BaseModel):
    title: str = Field(min_length=1, max_length=255)
    description: str | None = Field(None, max_length=255)


class Item(ItemCreate):
    id: int


class Items(BaseModel):
    data: list[Item]
    count: int


def get_current_user(token: Annotated[str, Depends(bearer)]) -> int:
    try:
        return tokens.loads(token, TOKEN_SECONDS)
    except BadData:
        raise HTTPException(403, "Could not validate credentials") from None


CurrentUser = Annotated[int, Depends(get_current_user)]


@router.post("/login/access-token")
def login_access_token(form: Annotated[OAuth2PasswordRequestForm, Depends()]) -> Token:
    hashed = hashlib.scrypt(form.password.encode(), salt=form.username.encode(), n=2**14, r=8, p=1, dklen=16)
    for user in query("SELECT * FROM users WHERE email = ?", form.username):
        if compare_digest(user["hashed_password"], hashed.hex()):
            return Token(access_token=tokens.dumps(user["id"]))
    raise HTTPException(400, "Incorrect email or password")


@router.get("/items/")
def read_items(user: CurrentUser, skip: int = 0, limit: int = 100) -> Items:
    items = query("SELECT * FROM items WHERE owner_id = ?", user)
    return Items(data=items[skip:][:limit], count=len(items))


@router.post("/items/")
def create_item(user: CurrentUser, item: ItemCreate) -> Item:
    [row] = query("INSERT INTO items VALUES (NULL, ?, ?, ?) RETURNING *", item.title, item.description, user)
    return Item(**row)


app = FastAPI()
app.add_middleware(
    CORSMiddleware, allow_origins=FRONT_ENDS, allow_credentials=True, allow_methods=["*"], allow_headers=["*"]
)
app.include_router(router, prefix="/api/v1")
