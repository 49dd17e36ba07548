"""Does the jobs of kube-proxy and the cluster's DNS, which would need iptables and further images."""

import asyncio
import socket
import struct
import threading
from contextlib import suppress

from kubernetes import client, config

DNS_ADDRESS = "10.96.0.253"


class Services(asyncio.DatagramProtocol):
    def __init__(self, control_plane):
        api = config.new_client_from_config(control_plane.kubeconfig)
        self._core, self._discovery = client.CoreV1Api(api), client.DiscoveryV1Api(api)
        self._addresses, self.listening = {}, set()
        self.targets = {("10.96.0.1", 443): (control_plane.address, control_plane.port)}
        """Where connections to an address and port go. A test can add its own."""
        threading.Thread(target=asyncio.run, args=[self._serve()], daemon=True).start()

    async def _serve(self):
        await asyncio.get_running_loop().create_datagram_endpoint(lambda: self, (DNS_ADDRESS, 53))
        while True:
            with suppress(Exception):  # the API server is stopped before this thread
                await asyncio.to_thread(self._read_services)
            for place in self.targets.keys() - self.listening:
                await asyncio.start_server(self._forward, *place)
                self.listening.add(place)
            await asyncio.sleep(1)

    def _read_services(self):
        ready = {}
        for part in self._discovery.list_endpoint_slice_for_all_namespaces().items:
            name = part.metadata.namespace, part.metadata.labels["kubernetes.io/service-name"]
            ready.update((name, each.addresses[0]) for each in part.endpoints or () if each.conditions.ready)
        for service in self._core.list_service_for_all_namespaces().items:
            namespace, name, address = service.metadata.namespace, service.metadata.name, service.spec.cluster_ip
            self._addresses[f"{name}.{namespace}.svc.cluster.local"] = address
            for port in service.spec.ports if service.spec.selector else ():
                self.targets[address, port.port] = (
                    (ready[namespace, name], port.port) if (namespace, name) in ready else None
                )

    async def _forward(self, reader, writer):
        async def pump(source, sink):
            with suppress(OSError):
                while data := await source.read(2**16):
                    sink.write(data)
                    await sink.drain()
            sink.close()

        try:
            target = self.targets[writer.get_extra_info("sockname")]
            theirs, to_them = await asyncio.wait_for(asyncio.open_connection(*target or ("127.0.0.1", 1)), 2)
        except OSError:
            writer.close()
        else:
            await asyncio.gather(pump(reader, to_them), pump(theirs, writer))

    def connection_made(self, transport):
        self._transport = transport

    def datagram_received(self, query, sender):
        labels, end = [], 12
        while query[end]:
            labels.append(query[end + 1 : end + 1 + query[end]].decode().lower())
            end += 1 + query[end]
        address, wants_ipv4 = self._addresses.get(".".join(labels)), query[end + 2] == 1
        answer = (
            struct.pack("!HHHIH", 0xC00C, 1, 1, 1, 4) + socket.inet_aton(address) if address and wants_ipv4 else b""
        )
        header = struct.pack("!HHHHH", 0x8580 if address else 0x8583, 1, bool(answer), 0, 0)
        self._transport.sendto(query[:2] + header + query[12 : end + 5] + answer, sender)
