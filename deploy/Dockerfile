# Build it from the top folder: docker build -f deploy/Dockerfile .
# Debian, not Alpine: Temporal's worker needs glibc.
ARG NODE_IMAGE=node:24-bookworm-slim

FROM ${NODE_IMAGE} AS build
WORKDIR /app
COPY package.json package-lock.json tsconfig.json ./
RUN npm ci --ignore-scripts
COPY scripts scripts
COPY src src
RUN npm run build && npm prune --omit=dev --ignore-scripts

FROM ${NODE_IMAGE}
WORKDIR /app
# The worker verifies Temporal's certificate against the system's roots, which slim images lack.
RUN ["node", "-e", "fs.writeFileSync('roots.pem', tls.rootCertificates.join('\\n'))"]
ENV SSL_CERT_FILE=/app/roots.pem
COPY --from=build /app/package.json ./
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/dist dist
USER 65532
ENTRYPOINT ["node", "/app/dist/cli/main.js"]
