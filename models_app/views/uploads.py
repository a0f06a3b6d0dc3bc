from django.core.files.uploadhandler import TemporaryFileUploadHandler


class StreamToDisk(TemporaryFileUploadHandler):
    chunk_size = 2**20
