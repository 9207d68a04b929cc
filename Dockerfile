FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags='-s -w' -o /causal ./cmd/causal

FROM gcr.io/distroless/static-debian12:nonroot
COPY --from=build /causal /usr/local/bin/causal
ENTRYPOINT ["/usr/local/bin/causal"]
